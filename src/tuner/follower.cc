#include "tuner/follower.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <utility>

namespace kriger::tuner {
namespace {

constexpr int kBlindMilliseconds = 100;

}  // namespace

Follower::Follower(LiveStudy& study, std::stop_token closed)
    : study_(study),
      closed_(std::move(closed)),
      wake_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

void Follower::WatchFile(const std::string& path) {
  if (!writes_) writes_.emplace();
  is_blind_ = !writes_->Add(path, IN_MODIFY);
}

void Follower::Sleep(std::unique_lock<std::mutex>& lock) {
  const int wake = wake_.get();
  study_.AddSleeper(wake);
  lock.unlock();
  const std::stop_callback on_close(closed_,
                                    [wake] { eventfd_write(wake, 1); });
  std::array<pollfd, 2> events = {
      {{.fd = wake, .events = POLLIN},
       {.fd = writes_ ? writes_->fd() : -1, .events = POLLIN}}};
  poll(events.data(), events.size(),
       std::exchange(is_blind_, false) || !wake_.valid() ? kBlindMilliseconds
                                                         : -1);
  if (writes_) writes_->Read();
  lock.lock();
  study_.RemoveSleeper(wake);
  eventfd_t ignored = 0;
  eventfd_read(wake, &ignored);
}

}  // namespace kriger::tuner
