#include "executor/attempt_watcher.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "os/clock.h"
#include "os/kernel.h"

namespace kriger::executor {
namespace {

constexpr absl::Duration kPollInterval = absl::Milliseconds(250);

}  // namespace

absl::StatusOr<std::unique_ptr<AttemptWatcher>> AttemptWatcher::Start(
    Notify notify) {
  os::Descriptor wake(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!wake.valid()) return os::ErrnoError("make", "an event descriptor");
  return std::unique_ptr<AttemptWatcher>(
      new AttemptWatcher(std::move(notify), std::move(wake)));
}

AttemptWatcher::AttemptWatcher(Notify notify, os::Descriptor wake)
    : notify_(std::move(notify)),
      wake_(std::move(wake)),
      thread_(&AttemptWatcher::Run, this) {}

AttemptWatcher::~AttemptWatcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  Wake();
  thread_.join();
}

void AttemptWatcher::Watch(const std::string& id, const std::string& folder,
                           const os::ProcessId& supervisor) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = attempts_.try_emplace(id);
  if (!is_new) return;
  Attempt& attempt = entry->second;
  attempt.journal_watch = journals_.Add(folder, IN_MODIFY);
  os::Descriptor process = os::OpenProcess(supervisor);
  if (!attempt.journal_watch || !process.valid()) attempt.polled = supervisor;
  if (process.valid()) {
    const int fd = process.get();
    processes_.emplace(fd, Process{id, std::move(process)});
  }
  // For what happened before now.
  attempt.due = absl::ZeroDuration();
  Wake();
}

void AttemptWatcher::WatchJournal(const std::string& id,
                                  const std::string& folder,
                                  absl::Duration interval) {
  const std::lock_guard lock(mutex_);
  Attempt& attempt = attempts_[id];
  attempt.journal_watch = journals_.Add(folder, IN_MODIFY);
  attempt.interval =
      attempt.journal_watch || interval != absl::InfiniteDuration()
          ? interval
          : kPollInterval;
  attempt.due = absl::ZeroDuration();
  Wake();
}

void AttemptWatcher::Forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto entry = attempts_.extract(id);
  if (entry && entry.mapped().journal_watch) {
    journals_.Remove(*entry.mapped().journal_watch);
  }
}

void AttemptWatcher::NotifyAfter(const std::string& id, absl::Duration delay) {
  const std::lock_guard lock(mutex_);
  if (const auto found = attempts_.find(id); found != attempts_.end()) {
    found->second.due = std::min(found->second.due, os::Uptime() + delay);
    Wake();
  }
}

void AttemptWatcher::Wake() const { eventfd_write(wake_.get(), 1); }

void AttemptWatcher::Run() {
  while (const auto news = TakeNews(Wait())) {
    for (const std::string& id : *news) {
      if (notify_) notify_(id);
    }
  }
}

std::set<int> AttemptWatcher::Wait() {
  std::vector<pollfd> events = {{.fd = wake_.get(), .events = POLLIN},
                                {.fd = journals_.fd(), .events = POLLIN}};
  const size_t first_process = events.size();
  absl::Duration due = absl::InfiniteDuration();
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [fd, process] : processes_) {
      events.push_back({.fd = fd, .events = POLLIN});
    }
    for (const auto& [id, attempt] : attempts_)
      due = std::min(due, attempt.due);
  }
  poll(events.data(), events.size(), os::PollTimeout(due - os::Uptime()));
  eventfd_t ignored = 0;
  eventfd_read(wake_.get(), &ignored);
  std::set<int> ended;
  for (size_t i = first_process; i < events.size(); ++i) {
    if (events[i].revents != 0) ended.insert(events[i].fd);
  }
  return ended;
}

std::optional<std::set<std::string>> AttemptWatcher::TakeNews(
    const std::set<int>& ended) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return std::nullopt;
  std::set<std::string> news;
  for (const int fd : ended) {
    const auto process = processes_.extract(fd);
    // A server that is a container's first process inherits its supervisors.
    siginfo_t ignored;
    waitid(os::kWaitForPidfd, fd, &ignored, WEXITED | WNOHANG);
    if (attempts_.contains(process.mapped().id)) {
      news.insert(process.mapped().id);
    }
  }
  std::set<int> changed;
  for (const auto& event : journals_.Read()) changed.insert(event.watch);
  const absl::Duration now = os::Uptime();
  for (auto& [id, attempt] : attempts_) {
    if (changed.contains(-1) ||
        changed.contains(attempt.journal_watch.value_or(-1))) {
      news.insert(id);
    }
    if (now < attempt.due) continue;
    news.insert(id);
    const bool poll_again = attempt.polled && os::IsRunning(*attempt.polled);
    const absl::Duration interval =
        poll_again ? kPollInterval : attempt.interval;
    // All fall due together, so that one round of the scheduler serves them.
    attempt.due = interval == absl::InfiniteDuration()
                      ? interval
                      : absl::Floor(now, interval) + interval;
  }
  return news;
}

}  // namespace kriger::executor
