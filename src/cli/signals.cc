#include "cli/signals.h"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "cli/exit_code.h"

namespace kriger::cli {
namespace {

std::atomic<int> interrupts = 0;

void Handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void Leave(int /*signal*/) { _exit(static_cast<int>(ExitCode::kInterrupted)); }

void CountInterrupt(int /*signal*/) {
  if (++interrupts != 2) return;
  // After a quick double press the first one's request must still get out.
  const itimerval soon = {.it_value = {.tv_usec = 500'000}};
  setitimer(ITIMER_REAL, &soon, nullptr);
}

void Suspend(int signal) {
  const int saved_errno = errno;

  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, kEraseView, sizeof(kEraseView) - 1);
  Handle(signal, SIG_DFL);
  raise(signal);
  ClearScreenOnSuspend();
  errno = saved_errno;
}

}  // namespace

void CatchInterrupts() {
  Handle(SIGALRM, Leave);
  Handle(SIGINT, CountInterrupt);
  Handle(SIGTERM, CountInterrupt);
}

bool WasInterrupted() { return interrupts > 0; }

void IgnoreClosedPipes() { Handle(SIGPIPE, SIG_IGN); }

void ClearScreenOnSuspend() { Handle(SIGTSTP, Suspend); }

void ResetSignals() {
  for (int signal = 1; signal < SIGRTMIN; ++signal) Handle(signal, SIG_DFL);
}

}  // namespace kriger::cli
