#include "executor/engine_tools.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"

namespace kriger::executor {
namespace {

constexpr size_t kQuotedLines = 4;
constexpr size_t kMaxComplaintBytes = 700;
constexpr size_t kMaxStudyNameBytes = 24;
// A program may leave a daemon behind that keeps its pipes open.
constexpr absl::Duration kExitCheck = absl::Milliseconds(200);

// Reads what is there, and closes the pipe at its end.
void Drain(os::Descriptor& pipe, std::string& text) {
  std::array<char, 16384> buffer;
  while (pipe.valid()) {
    const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
    if (count < 0) return;
    if (count == 0) pipe.Close();
    text.append(buffer.data(), count);
  }
}

}  // namespace

std::string ProgramResult::Complaint() const {
  std::vector<absl::string_view> lines = absl::StrSplit(
      errors.empty() ? output : errors, '\n', absl::SkipWhitespace());
  if (lines.empty()) return absl::StrCat("it exited with code ", exit_code);
  if (lines.size() > kQuotedLines) {
    lines.erase(lines.begin(), lines.end() - kQuotedLines);
  }
  for (absl::string_view& line : lines) line = absl::StripAsciiWhitespace(line);
  return Abbreviate(ToUtf8(absl::StrJoin(lines, "; ")), kMaxComplaintBytes);
}

ProgramRunner::ProgramRunner() : cut_(eventfd(0, EFD_CLOEXEC)) {}

void ProgramRunner::CutShort() const { eventfd_write(cut_.get(), 1); }

absl::StatusOr<ProgramResult> ProgramRunner::Run(const os::Command& command,
                                                 absl::Duration limit) const {
  auto output = os::MakePipe();
  auto errors = os::MakePipe();
  if (!output.ok() || !errors.ok()) {
    return absl::UnavailableError("the server has too many open files");
  }
  const absl::StatusOr<pid_t> pid =
      os::Spawn(command, output->write_end.get(), errors->write_end.get());
  if (!pid.ok()) {
    return absl::Status(absl::IsResourceExhausted(pid.status()) ||
                                absl::IsUnavailable(pid.status())
                            ? absl::StatusCode::kUnavailable
                            : absl::StatusCode::kFailedPrecondition,
                        pid.status().message());
  }
  output->write_end.Close();
  errors->write_end.Close();
  const absl::Duration deadline = os::Uptime() + limit;
  ProgramResult result;
  int status = 0;
  for (bool has_ended = false; !has_ended;) {
    const bool is_open = output->read_end.valid() || errors->read_end.valid();
    std::array<pollfd, 3> events = {{{cut_.get(), POLLIN, 0},
                                     {output->read_end.get(), POLLIN, 0},
                                     {errors->read_end.get(), POLLIN, 0}}};
    poll(events.data(), events.size(),
         os::PollTimeout(is_open ? kExitCheck : absl::Milliseconds(1)));
    has_ended = waitpid(*pid, &status, WNOHANG) != 0;
    Drain(output->read_end, result.output);
    Drain(errors->read_end, result.errors);
    if (!has_ended && (events[0].revents != 0 || os::Uptime() > deadline)) {
      kill(-*pid, SIGKILL);
      waitpid(*pid, nullptr, 0);
      return absl::UnavailableError(absl::StrCat(ToUtf8(command.arguments[0]),
                                                 " did not answer within ",
                                                 absl::FormatDuration(limit)));
    }
  }
  result.exit_code =
      WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

absl::StatusOr<std::string> StableSupervisor(const std::string& supervisor,
                                             const std::string& cache) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(supervisor));
  const std::string copy = absl::StrCat(
      cache, "/programs/supervisor-",
      absl::Hex(std::hash<std::string>()(bytes)), "/kriger-supervisor");
  if (access(copy.c_str(), X_OK) == 0) return copy;
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(copy)));
  RETURN_IF_ERROR(
      os::ReplaceFile(copy, bytes, os::Durability::kSurvivesPowerCut));
  if (chmod(copy.c_str(), 0755) != 0) return os::ErrnoError("write", copy);
  return copy;
}

std::string JobName(const internal::Launch& launch) {
  std::string study =
      launch.placement().study_name().substr(0, kMaxStudyNameBytes);
  for (char& c : study) {
    c = absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '-';
  }
  return absl::StrCat("kriger-", study, "-", launch.placement().trial_id(), "-",
                      absl::AsciiStrToLower(launch.attempt_id().substr(0, 10)));
}

}  // namespace kriger::executor
