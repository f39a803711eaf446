#include "supervisor/inbox.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/clock.h"
#include "os/file_system.h"
#include "os/spawn.h"
#include "supervisor/metrics/rewritten_file.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;

// Finds what inotify misses.
constexpr absl::Duration kSlowTick = absl::Seconds(1);
// It misses all that another host writes.
constexpr absl::Duration kNetworkTick = absl::Milliseconds(500);

sigset_t HandledSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT,
                           RewrittenFile::kSignal, StopSignal()}) {
    sigaddset(&signals, signal);
  }
  return signals;
}

}  // namespace

void Inbox::BlockSignals() {
  const sigset_t signals = HandledSignals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // Were it ignored, the kernel would discard the command's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

absl::Status Inbox::Open(bool has_notes) {
  const sigset_t signals = HandledSignals();
  signals_ = os::Descriptor(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!signals_.valid()) return os::ErrnoError("listen to", "signals");
  RETURN_IF_ERROR(os::MakeDirectories(folder_.metrics(), 0700));
  is_on_network_ = !os::IsOnLocalDisk(folder_.path());
  if (has_notes) mkdir(folder_.notes().c_str(), 0700);
  if (watch_.Add(folder_.path(), IN_CREATE | IN_MOVED_TO) &&
      (!has_notes || watch_.Add(folder_.notes(), IN_MOVED_TO)) &&
      watch_.Add(folder_.metrics(), IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO)) {
    tick_ = is_on_network_ ? kNetworkTick : kSlowTick;
  }
  ReadSignals();
  ReadStopOrders();
  return absl::OkStatus();
}

void Inbox::Wait(absl::Duration deadline, const std::vector<int>& fds) {
  std::vector<pollfd> events = {{.fd = signals_.get(), .events = POLLIN},
                                {.fd = watch_.fd(), .events = POLLIN}};
  for (const int fd : fds) events.push_back({.fd = fd, .events = POLLIN});
  const absl::Duration now = os::Uptime();
  if (lease_) {
    for (const auto due : {lease_->terminate_at(), lease_->kill_at()}) {
      if (due > now) deadline = std::min(deadline, due);
    }
  }
  poll(events.data(), events.size(),
       os::PollTimeout(std::min(deadline - now, tick_)));
  ReadSignals();
  const bool changed = !watch_.Read().empty();
  if (changed || os::Uptime() >= orders_read_at_ + tick_) ReadStopOrders();
  if (lease_) lease_->Look();
}

void Inbox::IgnoreOrders() {
  takes_orders_ = false;
  stop_at_ = kNever;
  received_signal_ = 0;
  signalled_at_ = kNever;
}

std::optional<Exit> Inbox::Interruption(absl::Duration timeout_at) {
  if (os::Uptime() >= std::min(stop_at_, timeout_at)) {
    Exit exit;
    exit.set_cause(stop_at_ <= timeout_at ? Exit::STOPPED : Exit::TIMED_OUT);
    return exit;
  }
  if (signalled()) return Lost();
  if (!lease_) return std::nullopt;
  // The last look may have come before a long piece of work.
  if (os::Uptime() >= lease_->terminate_at()) lease_->Look();
  if (os::Uptime() < lease_->terminate_at()) return std::nullopt;
  Exit exit;
  exit.set_cause(Exit::PREEMPTED);
  exit.set_detail("its worker could not renew its lease");
  return exit;
}

Exit Inbox::Lost() const {
  Exit exit;
  exit.set_cause(Exit::LOST);
  exit.set_detail(absl::StrCat("its supervisor received ",
                               os::SignalName(received_signal_)));
  return exit;
}

void Inbox::ReadSignals() {
  signalfd_siginfo info;
  while (read(signals_.get(), &info, sizeof(info)) > 0) {
    const int signal = static_cast<int>(info.ssi_signo);
    if (signal == StopSignal()) {
      StopAfter(absl::Milliseconds(info.ssi_int));
    } else if (signal != SIGCHLD && signal != RewrittenFile::kSignal) {
      received_signal_ = signal;
      signalled_at_ = std::min(signalled_at_, os::Uptime());
    }
  }
}

void Inbox::ReadStopOrders() {
  for (const absl::Duration delay : folder_.StopOrders()) StopAfter(delay);
  orders_read_at_ = os::Uptime();
}

// An order that is seen again falls due later, and so changes nothing.
void Inbox::StopAfter(absl::Duration delay) {
  if (takes_orders_) stop_at_ = std::min(stop_at_, os::Uptime() + delay);
}

}  // namespace kriger::supervisor
