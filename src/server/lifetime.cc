#include "server/lifetime.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>
#include <ctime>

#include "absl/time/clock.h"

namespace kriger::server {

absl::StatusOr<std::unique_ptr<Lifetime>> Lifetime::Create() {
  // A closed terminal ends nothing, and a failed write is handled as an error.
  for (const int ignored : {SIGHUP, SIGPIPE, SIGXFSZ}) {
    std::signal(ignored, SIG_IGN);
  }
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGINT);
  sigaddset(&ending, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);

  std::unique_ptr<Lifetime> lifetime(new Lifetime());
  lifetime->signals_ = os::Descriptor(signalfd(-1, &ending, SFD_CLOEXEC));
  lifetime->requests_ = os::Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!lifetime->signals_.valid() || !lifetime->requests_.valid()) {
    return os::ErrnoError("watch for", "signals");
  }
  return lifetime;
}

Lifetime::Call::Call(Lifetime& lifetime) : lifetime_(lifetime) {
  ++lifetime_.calls_;
}

Lifetime::Call::~Call() {
  lifetime_.last_busy_nanos_ = absl::GetCurrentTimeNanos();
  --lifetime_.calls_;
}

void Lifetime::RequestEnd() { eventfd_write(requests_.get(), 1); }

void Lifetime::AwaitCalls(absl::Duration timeout) const {
  const absl::Time deadline = absl::Now() + timeout;
  while (calls_ > 0 && absl::Now() < deadline)
    absl::SleepFor(absl::Milliseconds(1));
}

std::string Lifetime::AwaitEnd(absl::Duration idle_exit,
                               const std::function<bool()>& has_work) {
  last_busy_nanos_ = absl::GetCurrentTimeNanos();
  absl::Duration left = idle_exit;
  while (true) {
    std::array<pollfd, 2> events = {
        {{signals_.get(), POLLIN, 0}, {requests_.get(), POLLIN, 0}}};
    const timespec timeout = absl::ToTimespec(left);
    ppoll(events.data(), events.size(),
          left == absl::InfiniteDuration() ? nullptr : &timeout, nullptr);
    if (events[0].revents != 0) return "on a signal";
    if (events[1].revents != 0) return "on request";
    if (calls_ > 0 || absl::GetCurrentTimeNanos() < stay_nanos_ || has_work())
      last_busy_nanos_ = absl::GetCurrentTimeNanos();
    left = absl::FromUnixNanos(last_busy_nanos_) + idle_exit - absl::Now();
    if (left <= absl::ZeroDuration()) return "with nothing to do";
  }
}

}  // namespace kriger::server
