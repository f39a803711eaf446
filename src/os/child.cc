#include "os/child.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <cstring>

#include "os/kernel.h"

namespace kriger::os {
namespace {

// The child shares the parent's memory until exec, so these allocate nothing
// and take no lock. Signals go straight to the kernel, since glibc hides two.

uint64_t SetSignalMask(uint64_t mask) {
  uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof(mask));
  return before;
}

void RestoreSignals() {
  // All zeros is the default action.
  const std::array<uint64_t, 4> action{};
  for (int signal = 1; signal < NSIG; ++signal)
    syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof(uint64_t));
  SetSignalMask(0);
}

bool PassOn(int from, int to) {
  return (from == to ? fcntl(to, F_SETFD, 0) : dup2(from, to)) >= 0;
}

// `flags` are 0 or kCloseRangeOnExec.
void CloseRange(int first, unsigned flags) {
  if (syscall(kCloseRangeCall, first, ~0U, flags) == 0) return;
  const int folder = open("/proc/self/fd", O_RDONLY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 2048> buffer;
  while (true) {
    const auto size = syscall(SYS_getdents64, folder, &buffer, buffer.size());
    if (size <= 0) break;
    for (int at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
      const char* name = entry->d_name;
      int number = 0;
      std::from_chars(name, name + std::strlen(name), number);
      if (number >= first && number != folder) {
        flags == 0 ? close(number) : fcntl(number, F_SETFD, FD_CLOEXEC);
      }
      at += entry->d_reclen;
    }
  }
  close(folder);
}

// Not inlined, so that it leaves the frame of the caller of vfork as it is.
[[noreturn, gnu::noinline]] void Become(const Child& child, int errors) {
  if (setpgid(0, 0) == 0 && PassOn(child.out, STDOUT_FILENO) &&
      PassOn(child.err, STDERR_FILENO) &&
      PassOn(child.input >= 0 ? child.input : open("/dev/null", O_RDONLY),
             STDIN_FILENO) &&
      chdir(child.working_dir) == 0) {
    CloseRange(STDERR_FILENO + 1, kCloseRangeOnExec);
    RestoreSignals();
    execve(child.file, child.arguments, child.environment);
  }
  const int error = errno;
  syscall(SYS_write, errors, &error, sizeof(error));
  _exit(127);
}

}  // namespace

void CloseFrom(int first) { CloseRange(first, 0); }

pid_t StartChild(const Child& child) {
  std::array<int, 2> errors{};
  if (pipe2(errors.data(), O_CLOEXEC) != 0) return -1;
  // No handler of ours may run in the child.
  const uint64_t mask = SetSignalMask(~uint64_t{0});
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) Become(child, errors[1]);
  int error = pid < 0 ? errno : 0;
  close(errors[1]);
  // exec closes the child's end, which leaves nothing to read.
  if (read(errors[0], &error, sizeof(error)) > 0) waitpid(pid, nullptr, 0);
  close(errors[0]);
  SetSignalMask(mask);
  errno = error;
  return error == 0 ? pid : -1;
}

}  // namespace kriger::os
