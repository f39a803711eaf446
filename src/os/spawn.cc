#include "os/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/child.h"
#include "os/clock.h"

namespace kriger::os {
namespace {

constexpr size_t kMaxOutputBytes = size_t{1} << 20;

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

absl::Status CannotRun(absl::string_view program, absl::string_view cause) {
  return absl::FailedPreconditionError(
      ToUtf8(absl::StrCat("cannot run ", program, ": ", cause)));
}

absl::StatusOr<std::string> Locate(const Command& command) {
  if (command.arguments.empty() || command.arguments[0].empty()) {
    return absl::InvalidArgumentError("the command is empty");
  }
  if (access((command.working_dir + "/.").c_str(), X_OK) != 0) {
    return ErrnoError("enter the folder", command.working_dir);
  }
  const std::string& program = command.arguments[0];
  if (auto file =
          FindProgram(program, command.environment, command.working_dir)) {
    return *file;
  }
  const std::string file = ResolvePath(command.working_dir, program);
  if (!absl::StrContains(program, '/')) {
    return CannotRun(program,
                     Exists(file)
                         ? absl::StrCat("not found on PATH; write ./", program,
                                        " for the file in the working folder")
                         : "not found on PATH");
  }
  if (IsDirectory(file)) return CannotRun(file, "it is a folder");
  return CannotRun(file, Exists(file) ? "it is not executable; try chmod +x"
                                      : "no such file");
}

// The kernel's words mislead here: "no such file" is about the interpreter.
absl::Status ExplainExecError(const std::string& file, int error) {
  const std::string start = ReadFile(file, 0, 256).value_or("");
  if (error == ENOENT && absl::StartsWith(start, "#!")) {
    const std::string line = start.substr(2, start.find('\n') - 2);
    return CannotRun(file, absl::EndsWith(line, "\r")
                               ? "its #! line has a Windows line end"
                               : "its interpreter is missing: " + line);
  }
  if (error == ENOEXEC) {
    return CannotRun(file,
                     "it has no #! line and is no program for this machine");
  }
  errno = error;
  return ErrnoError("run", file);
}

// Whether the pipe was closed before `deadline`.
bool ReadUntilClosed(int pipe, absl::Duration deadline, std::string& output) {
  std::array<char, 4096> buffer;
  while (Uptime() < deadline) {
    pollfd readable{.fd = pipe, .events = POLLIN};
    poll(&readable, 1, PollTimeout(deadline - Uptime()));
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count == 0) return true;
    if (count > 0 && output.size() < kMaxOutputBytes) {
      output.append(buffer.data(), count);
    }
  }
  return false;
}

int WaitFor(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

absl::StatusOr<Pipe> MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoError("make", "a pipe");
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

absl::Status CheckRunnable(const Command& command) {
  return Locate(command).status();
}

absl::StatusOr<pid_t> Spawn(const Command& command, int out, int err) {
  ASSIGN_OR_RETURN(const std::string file, Locate(command));

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> entries = EnvironmentEntries(command.environment);
  const pid_t pid = StartChild({.file = file.c_str(),
                                .arguments = Pointers(arguments).data(),
                                .environment = Pointers(entries).data(),
                                .working_dir = command.working_dir.c_str(),
                                .input = command.input,
                                .out = out,
                                .err = err});
  if (pid < 0) return ExplainExecError(file, errno);
  return pid;
}

absl::StatusOr<std::string> RunForOutput(const Command& command,
                                         absl::Duration limit) {
  ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn(command, pipe.write_end.get(), pipe.write_end.get()));
  pipe.write_end.Close();
  const std::string name = ToUtf8(command.arguments[0]);
  std::string output;
  if (!ReadUntilClosed(pipe.read_end.get(), Uptime() + limit, output)) {
    kill(-pid, SIGKILL);
    // Even KILL waits for a hung driver or file server, and we must not.
    std::thread(WaitFor, pid).detach();
    return absl::DeadlineExceededError(absl::StrCat(
        name, " did not finish within ", absl::FormatDuration(limit)));
  }
  if (WaitFor(pid) != 0) {
    return absl::UnavailableError(absl::StrCat(
        name,
        " failed: ", Abbreviate(absl::StripAsciiWhitespace(output), 500)));
  }
  return output;
}

std::string SignalName(int number) {
#define KRIGER_SIGNAL(name) std::pair(name, #name)
  static constexpr std::array kNames = {
      KRIGER_SIGNAL(SIGABRT), KRIGER_SIGNAL(SIGALRM), KRIGER_SIGNAL(SIGBUS),
      KRIGER_SIGNAL(SIGFPE),  KRIGER_SIGNAL(SIGHUP),  KRIGER_SIGNAL(SIGILL),
      KRIGER_SIGNAL(SIGINT),  KRIGER_SIGNAL(SIGKILL), KRIGER_SIGNAL(SIGPIPE),
      KRIGER_SIGNAL(SIGQUIT), KRIGER_SIGNAL(SIGSEGV), KRIGER_SIGNAL(SIGSYS),
      KRIGER_SIGNAL(SIGTERM), KRIGER_SIGNAL(SIGTRAP), KRIGER_SIGNAL(SIGUSR1),
      KRIGER_SIGNAL(SIGUSR2), KRIGER_SIGNAL(SIGXCPU), KRIGER_SIGNAL(SIGXFSZ)};
#undef KRIGER_SIGNAL
  for (const auto& [each, name] : kNames) {
    if (each == number) return name;
  }
  return "";
}

}  // namespace kriger::os
