#include "tuner/follower.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <utility>

#include "os/file_system.h"

namespace kriger::tuner {
namespace {

constexpr int kBlindMilliseconds = 100;
// Each look is a request to a file server.
constexpr int kSharedMilliseconds = 500;

}  // namespace

Follower::Follower(LiveStudy& study, std::stop_token closed)
    : study_(study),
      closed_(std::move(closed)),
      wake_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

void Follower::WatchFile(const std::string& path) {
  if (!writes_) {
    writes_.emplace();
    is_shared_ = !os::IsOnLocalDisk(path);
  }
  const bool is_watched = writes_->Add(path, IN_MODIFY).has_value();
  // inotify sees nothing of what another machine writes.
  if (is_shared_) {
    timeout_ = kSharedMilliseconds;
  } else if (!is_watched) {
    timeout_ = kBlindMilliseconds;
  }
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
  const int timeout = std::exchange(timeout_, -1);
  poll(events.data(), events.size(),
       wake_.valid() ? timeout : kBlindMilliseconds);
  if (writes_) writes_->Read();
  lock.lock();
  study_.RemoveSleeper(wake);
  eventfd_t ignored = 0;
  eventfd_read(wake, &ignored);
}

}  // namespace kriger::tuner
