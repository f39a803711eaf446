#include "supervisor/program.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "os/child.h"
#include "os/files.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/inbox.h"
#include "supervisor/relay/container.h"
#include "supervisor/report_command.h"
#include "supervisor/supervisor.h"

namespace kriger::supervisor {
namespace {

constexpr char kUsage[] =
    "usage: kriger-supervisor [--detach | --init | --carry] [--replica N]\n"
    "                         [--host ADDRESS] ATTEMPT_FOLDER\n"
    "Runs one attempt of a trial. Kriger starts this program itself.\n";

enum class Mode { kForeground, kDetach, kInit, kCarry };

struct Options {
  Mode mode = Mode::kForeground;
  Post post;
  std::string folder;
};

// It may be a sum, since a pod's manifest cannot add to its index.
bool ParseReplica(const std::string& text, int& replica) {
  constexpr int kMaxReplica = 1'000'000;
  replica = 0;
  for (const absl::string_view term : absl::StrSplit(text, '+')) {
    int value = 0;
    if (!absl::SimpleAtoi(term, &value) || value < 0 ||
        value > kMaxReplica - replica) {
      return false;
    }
    replica += value;
  }
  return true;
}

std::optional<Options> Parse(const std::vector<std::string>& words) {
  if (words.empty() || words.back().starts_with('-')) return std::nullopt;
  const std::map<std::string, Mode> modes = {{"--detach", Mode::kDetach},
                                             {"--init", Mode::kInit},
                                             {"--carry", Mode::kCarry}};
  Options options{.folder = words.back()};
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const bool has_value = i + 2 < words.size();
    if (modes.contains(words[i]) && options.mode == Mode::kForeground) {
      options.mode = modes.at(words[i]);
    } else if (words[i] == "--host" && has_value) {
      options.post.host = words[++i];
    } else if (words[i] != "--replica" || !has_value ||
               !ParseReplica(words[++i], options.post.replica)) {
      return std::nullopt;
    }
  }
  if (options.post.host.find_first_of(" \n") != std::string::npos) {
    return std::nullopt;
  }
  return options;
}

// Continues in a child with a session of its own.
absl::Status LeaveParent() {
  const pid_t child = fork();
  if (child < 0) return os::ErrnoError("start", "a process");
  if (child > 0) _exit(0);
  setsid();
  os::CloseFrom(STDERR_FILENO + 1);
  return absl::OkStatus();
}

// The end of its output tells the starter that the claim is settled.
absl::Status CloseStreams() {
  ASSIGN_OR_RETURN(const os::Descriptor null, os::Open("/dev/null", O_RDWR));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    dup2(null.get(), fd);
  }
  return absl::OkStatus();
}

absl::Status ClaimAndSupervise(const AttemptFolder& folder,
                               const Options& options) {
  const bool detaches = options.mode == Mode::kDetach;
  Inbox::BlockSignals();
  if (detaches) RETURN_IF_ERROR(LeaveParent());
  const absl::Status claimed =
      folder.TakeClaim(Claim::OfThisProcess(), options.post.replica);
  if (absl::IsAlreadyExists(claimed)) return absl::OkStatus();
  RETURN_IF_ERROR(claimed);
  if (detaches) RETURN_IF_ERROR(CloseStreams());
  return Supervise(folder, options.post);
}

int ExitCode(const absl::Status& status) {
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return 1;
}

int Run(const Options& options) {
  const absl::StatusOr<std::string> here = os::CurrentDirectory();
  if (!here.ok()) return ExitCode(here.status());
  const AttemptFolder folder(os::ResolvePath(*here, options.folder));
  const int replica = options.post.replica;
  if (options.mode == Mode::kCarry) {
    return ExitCode(CarryOverStandardStreams(folder, replica));
  }
  const auto supervise = [&] {
    return ExitCode(ClaimAndSupervise(folder, options));
  };
  return options.mode == Mode::kInit ? RunAsInit(folder, replica, supervise)
                                     : supervise();
}

}  // namespace

int Main(const char* name, const std::vector<std::string>& words) {
  if (IsCalledAsKriger(name)) return RunAsKriger(words);
  const std::optional<Options> options = Parse(words);
  if (options) return Run(*options);
  std::fputs(kUsage, stderr);
  return 2;
}

}  // namespace kriger::supervisor
