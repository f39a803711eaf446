// kriger-supervisor: runs one attempt of a trial. See attempt_folder.h.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "os/files.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/inbox.h"
#include "supervisor/supervisor.h"

namespace kriger::supervisor {
namespace {

constexpr char kUsage[] =
    "usage: kriger-supervisor [--detach] ATTEMPT_FOLDER\n"
    "Runs one attempt of a trial. Kriger starts this program itself.\n";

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

absl::Status Run(const std::string& path, bool detach) {
  ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
  const AttemptFolder folder(os::ResolvePath(here, path));
  Inbox::BlockSignals();
  if (detach) RETURN_IF_ERROR(LeaveParent());
  const absl::Status claimed = folder.TakeClaim(Claim::OfThisProcess());
  if (absl::IsAlreadyExists(claimed)) return absl::OkStatus();
  RETURN_IF_ERROR(claimed);
  if (detach) RETURN_IF_ERROR(CloseStreams());
  Supervise(folder);
  return absl::OkStatus();
}

}  // namespace
}  // namespace kriger::supervisor

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool detach = !words.empty() && words[0] == "--detach";
  if (words.size() != (detach ? 2U : 1U) || words.back().starts_with('-')) {
    std::fputs(kriger::supervisor::kUsage, stderr);
    return 2;
  }
  const absl::Status status = kriger::supervisor::Run(words.back(), detach);
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return 1;
}
