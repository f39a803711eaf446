#include "job/planning/submitter.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/spawn.h"

namespace kriger::job {
namespace {

constexpr size_t kMaxErrorBytes = 1000;
constexpr int kInterruptCheckMs = 100;

// Appends what the pipe holds now. At its end, the entry is taken out of polls.
bool ReadSome(pollfd& pipe, std::string& text) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(pipe.fd, buffer.data(), buffer.size());
  if (count == 0) pipe.fd = -1;
  if (count > 0) text.append(buffer.data(), count);
  return count > 0;
}

void PassLines(const ToolCall& call, std::string& output) {
  if (!call.on_line) return;
  absl::string_view rest = output;
  for (size_t end; (end = rest.find('\n')) != absl::string_view::npos;) {
    call.on_line(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  output = std::string(rest);
}

}  // namespace

absl::StatusOr<std::string> RunTool(const Submitter& submitter,
                                    const ToolCall& call) {
  os::Command command{call.arguments, call.variables, call.working_dir};
  command.environment.insert(submitter.environment.begin(),
                             submitter.environment.end());
  ASSIGN_OR_RETURN(os::Pipe out, os::MakePipe());
  ASSIGN_OR_RETURN(os::Pipe err, os::MakePipe());
  ASSIGN_OR_RETURN(const pid_t pid, os::Spawn(command, out.write_end.get(),
                                              err.write_end.get()));
  out.write_end.Close();
  err.write_end.Close();
  std::array<pollfd, 2> pipes = {
      {{.fd = out.read_end.get(), .events = POLLIN},
       {.fd = err.read_end.get(), .events = POLLIN}}};
  std::string output;
  std::string errors;
  int ending = 0;
  // A helper such as ssh may outlive the program and keep the pipes open.
  for (bool has_ended = false, has_read = true; !has_ended || has_read;) {
    if (!has_ended) {
      if (absl::Status status = submitter.check_interrupt(); !status.ok()) {
        kill(-pid, SIGKILL);
        std::thread([pid] { waitpid(pid, nullptr, 0); }).detach();
        return status;
      }
      const bool are_closed = pipes[0].fd < 0 && pipes[1].fd < 0;
      poll(pipes.data(), pipes.size(), are_closed ? 1 : kInterruptCheckMs);
      has_ended = waitpid(pid, &ending, WNOHANG) != 0;
    }
    has_read = ReadSome(pipes[0], output);
    has_read |= ReadSome(pipes[1], errors);
    PassLines(call, output);
    if (errors.size() > kMaxErrorBytes) {
      errors.erase(0, errors.size() - kMaxErrorBytes);
    }
  }
  if (ending == 0) return output;
  return absl::FailedPreconditionError(
      ToUtf8(absl::StrCat(call.arguments.front(),
                          " failed: ", absl::StripAsciiWhitespace(errors))));
}

absl::Status About(absl::string_view subject, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), ToUtf8(absl::StrCat(subject, ": ", status.message()))};
}

}  // namespace kriger::job
