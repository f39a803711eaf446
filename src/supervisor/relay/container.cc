#include "supervisor/relay/container.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <optional>
#include <string>

#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "os/clock.h"
#include "os/files.h"
#include "supervisor/relay/courier.h"
#include "supervisor/relay/fetch.h"
#include "supervisor/relay/frames.h"

namespace kriger::supervisor {
namespace {

constexpr absl::Duration kContainerTick = absl::Milliseconds(50);
constexpr absl::Duration kCourierPatience = absl::Seconds(10);
// The near end may have a large folder to list, or a slow disk.
constexpr absl::Duration kAnswerLimit = absl::Minutes(10);

// The courier holds a lock on it.
std::string LockPath(const AttemptFolder& folder) {
  return folder.path() + "/courier";
}

// Exists once the near end wants nothing more.
std::string DoneMark(const AttemptFolder& folder) {
  return folder.path() + "/relayed";
}

std::optional<pid_t> LockHolder(int file) {
  struct flock lock = {.l_type = F_WRLCK};
  if (fcntl(file, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) {
    return std::nullopt;
  }
  return lock.l_pid;
}

bool HasCourier(const AttemptFolder& folder) {
  const auto file = os::Open(LockPath(folder), O_RDONLY);
  return file.ok() && LockHolder(file->get()).has_value();
}

// An earlier courier may never learn that its streams are dead.
absl::StatusOr<os::Descriptor> ReplaceCourier(const AttemptFolder& folder) {
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(folder.path())));
  RETURN_IF_ERROR(os::MakeDirectories(folder.path(), 0700));
  ASSIGN_OR_RETURN(os::Descriptor file,
                   os::Open(LockPath(folder), O_RDWR | O_CREAT));
  struct flock lock = {.l_type = F_WRLCK};
  while (fcntl(file.get(), F_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) {
      return os::ErrnoError("lock", LockPath(folder));
    }
    const pid_t holder = LockHolder(file.get()).value_or(0);
    if (holder > 0) kill(holder, SIGKILL);
    absl::SleepFor(kContainerTick);
  }
  return file;
}

absl::Status FetchLaunch(Link& link, const AttemptFolder& folder) {
  if (folder.ReadLaunch().ok()) return absl::OkStatus();
  const std::string root = os::ParentPath(os::ParentPath(folder.path()));
  ASSIGN_OR_RETURN(const internal::Launch launch, Fetch(link, folder, root));
  return folder.WriteLaunch(launch);
}

class Init {
 public:
  Init(const AttemptFolder& folder, int replica)
      : folder_(folder), replica_(replica) {
    sigemptyset(&signals_);
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
      sigaddset(&signals_, signal);
    }
    sigprocmask(SIG_BLOCK, &signals_, nullptr);
    std::signal(SIGCHLD, SIG_DFL);
    // It is not process 1 where a pod's containers share their processes.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  int Run(const std::function<int()>& supervise) {
    while (!folder_.ReadLaunch().ok()) {
      if (is_told_to_end_) return 128 + SIGTERM;
      if (os::Exists(DoneMark(folder_))) return 1;
      Wait(kContainerTick);
    }
    supervisor_ = fork();
    if (supervisor_ < 0) {
      std::perror("cannot start the supervisor");
      return 1;
    }
    if (supervisor_ == 0) {
      setsid();
      _exit(supervise());
    }
    while (supervisor_ > 0) Wait(absl::Minutes(1));
    // Without a claim, a courier would wait for the supervisor for ever.
    if (folder_.ReadClaim(replica_).value_or(std::nullopt)) AwaitCourier();
    return exit_code_;
  }

 private:
  void AwaitCourier() {
    absl::Duration last_seen = os::Uptime();
    while (!os::Exists(DoneMark(folder_))) {
      if (HasCourier(folder_)) last_seen = os::Uptime();
      if (is_told_to_end_ && os::Uptime() - last_seen > kCourierPatience) {
        return;
      }
      Wait(kContainerTick);
    }
  }

  void Wait(absl::Duration limit) {
    const timespec timeout = absl::ToTimespec(limit);
    const int signal = sigtimedwait(&signals_, nullptr, &timeout);
    if (signal > 0 && signal != SIGCHLD) {
      is_told_to_end_ = true;
      if (supervisor_ > 0) kill(supervisor_, SIGTERM);
    }
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child != supervisor_) continue;
      supervisor_ = 0;
      exit_code_ =
          WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }

  const AttemptFolder& folder_;
  const int replica_;
  sigset_t signals_;
  bool is_told_to_end_ = false;
  // While it runs.
  pid_t supervisor_ = 0;
  int exit_code_ = 0;
};

}  // namespace

int RunAsInit(const AttemptFolder& folder, int replica,
              const std::function<int()>& supervise) {
  return Init(folder, replica).Run(supervise);
}

absl::Status CarryOverStandardStreams(const AttemptFolder& folder,
                                      int replica) {
  StreamLink link({.from_peer = STDIN_FILENO,
                   .to_peer = STDOUT_FILENO,
                   .silence_limit = kAnswerLimit},
                  replica);
  const absl::StatusOr<os::Descriptor> lock = ReplaceCourier(folder);
  absl::Status status = lock.ok() ? FetchLaunch(link, folder) : lock.status();
  if (status.ok()) {
    status = Carry(link, folder).status();
  } else if (!IsCutOff(status)) {
    status = GiveUp(link, NotFetched(status));
  }
  if (!status.ok() && !absl::IsAborted(status)) return status;
  // The supervisor still runs if the attempt has ended without it.
  folder.OrderStop(absl::ZeroDuration()).IgnoreError();
  link.Farewell();
  return os::Open(DoneMark(folder), O_WRONLY | O_CREAT).status();
}

}  // namespace kriger::supervisor
