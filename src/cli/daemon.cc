#include "cli/daemon.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "client/address.h"
#include "client/autostart.h"
#include "os/child.h"
#include "os/disk_usage.h"
#include "os/files.h"

namespace kriger::cli {
namespace {

// Beyond this, the next server begins a new log.
constexpr int64_t kLongestLog = 16 << 20;

// Cuts the process loose from its terminal, its folder and every descriptor but
// `kept`, which it returns under a new number.
os::Descriptor BecomeDaemon(int log, int kept) {
  constexpr int kKept = STDERR_FILENO + 1;
  setsid();
  ResetSignals();
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(kept, kKept);
  fcntl(kKept, F_SETFD, FD_CLOEXEC);
  os::CloseFrom(kKept + 1);
  [[maybe_unused]] const int moved = chdir("/");
  return os::Descriptor(kKept);
}

// Serves in a forked child. Its one message to the parent is a status code as a
// byte, then the TCP address or the error.
[[noreturn]] void ServeInBackground(server::Options options, int log,
                                    int pipe) {
  os::Descriptor parent = BecomeDaemon(log, pipe);
  // The parent may have been killed meanwhile.
  IgnoreClosedPipes();
  const auto tell = [&parent](absl::StatusCode code, absl::string_view text) {
    const std::string message =
        absl::StrCat(std::string(1, static_cast<char>(code)), text);
    os::WriteAll(parent.get(), message, "a pipe").IgnoreError();
    parent.Close();
  };
  options.on_ready = [&](const std::string& address) {
    tell(absl::StatusCode::kOk, address);
  };
  const absl::Status status = ServeOrYield(options);
  if (!status.ok() && !absl::IsAlreadyExists(status) &&
      !absl::IsUnavailable(status)) {
    Note(absl::StrCat("kriger: ", status.message()));
  }
  if (parent.valid()) tell(status.code(), status.message());
  _exit(status.ok() ? 0 : 1);
}

}  // namespace

absl::Status ServeOrYield(const server::Options& options) {
  const absl::Time deadline = absl::Now() + kTransitionTime;
  while (true) {
    absl::Status status = server::Serve(options);
    if (!absl::IsAlreadyExists(status) ||
        client::SocketAnswers(options.home.socket())) {
      return status;
    }
    if (absl::Now() > deadline) {
      return absl::FailedPreconditionError(
          absl::StrCat(status.message(), ", but nothing answers on ",
                       options.home.socket()));
    }
    absl::SleepFor(kTransitionPoll);
  }
}

absl::StatusOr<std::string> StartInBackground(const server::Options& options) {
  RETURN_IF_ERROR(options.home.Create());
  if (const std::string path = options.home.server_log();
      os::TreeSize(path) > kLongestLog) {
    std::rename(path.c_str(), (path + ".1").c_str());
  }
  ASSIGN_OR_RETURN(
      const os::Descriptor log,
      os::Open(options.home.server_log(), O_WRONLY | O_APPEND | O_CREAT));
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return os::ErrnoError("make", "a pipe");
  const os::Descriptor reader(ends[0]);
  os::Descriptor writer(ends[1]);
  const pid_t child = fork();
  if (child < 0) return os::ErrnoError("start", "the server");
  if (child == 0) ServeInBackground(options, log.get(), writer.get());

  writer.Close();
  std::string message(PIPE_BUF, '\0');
  message.resize(
      std::max<ssize_t>(read(reader.get(), message.data(), message.size()), 0));
  if (message.starts_with('\0')) return message.substr(1);
  waitpid(child, nullptr, 0);
  if (message.empty()) {
    return absl::InternalError("the server died while starting; see " +
                               options.home.server_log());
  }
  return absl::Status(static_cast<absl::StatusCode>(message[0]),
                      message.substr(1));
}

}  // namespace kriger::cli
