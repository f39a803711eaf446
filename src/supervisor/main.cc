// kriger-supervisor: runs one attempt of a trial. See attempt_folder.h.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "base/status_macros.h"
#include "os/files.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/inbox.h"
#include "supervisor/report_command.h"
#include "supervisor/supervisor.h"

namespace kriger::supervisor {
namespace {

constexpr char kUsage[] =
    "usage: kriger-supervisor [--detach] [--replica N] [--host ADDRESS] "
    "ATTEMPT_FOLDER\n"
    "Runs one attempt of a trial. Kriger starts this program itself.\n";

struct Options {
  bool detach = false;
  Post post;
  std::string folder;
};

std::optional<Options> Parse(const std::vector<std::string>& words) {
  if (words.empty() || words.back().starts_with('-')) return std::nullopt;
  Options options{.folder = words.back()};
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const bool has_value = i + 2 < words.size();
    if (words[i] == "--detach") {
      options.detach = true;
    } else if (words[i] == "--host" && has_value) {
      options.post.host = words[++i];
    } else if (words[i] != "--replica" || !has_value ||
               !absl::SimpleAtoi(words[++i], &options.post.replica)) {
      return std::nullopt;
    }
  }
  if (options.post.replica < 0 ||
      options.post.host.find_first_of(" \n") != std::string::npos) {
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
  closefrom(STDERR_FILENO + 1);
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

absl::Status Run(const Options& options) {
  ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
  const AttemptFolder folder(os::ResolvePath(here, options.folder));
  Inbox::BlockSignals();
  if (options.detach) RETURN_IF_ERROR(LeaveParent());
  const absl::Status claimed =
      folder.TakeClaim(Claim::OfThisProcess(), options.post.replica);
  if (absl::IsAlreadyExists(claimed)) return absl::OkStatus();
  RETURN_IF_ERROR(claimed);
  if (options.detach) RETURN_IF_ERROR(CloseStreams());
  Supervise(folder, options.post);
  return absl::OkStatus();
}

}  // namespace
}  // namespace kriger::supervisor

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (kriger::supervisor::IsCalledAsKriger(argv[0])) {
    return kriger::supervisor::RunAsKriger(words);
  }
  const auto options = kriger::supervisor::Parse(words);
  if (!options) {
    std::fputs(kriger::supervisor::kUsage, stderr);
    return 2;
  }
  const absl::Status status = kriger::supervisor::Run(*options);
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return 1;
}
