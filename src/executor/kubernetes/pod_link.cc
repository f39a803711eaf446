#include "executor/kubernetes/pod_link.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "executor/kubernetes/bootstrap.h"
#include "executor/kubernetes/names.h"
#include "os/clock.h"
#include "os/site.h"
#include "os/spawn.h"
#include "supervisor/relay/streams.h"

namespace kriger::executor::kubernetes {
namespace {

constexpr absl::Duration kSendLimit = absl::Minutes(5);
constexpr absl::Duration kConnectLimit = absl::Minutes(1);
constexpr absl::Duration kLongestPause = absl::Seconds(10);

// Whether `fd` has something to read before the time is up or `cancel` has.
bool AwaitInput(int fd, int cancel, absl::Duration limit) {
  std::array<pollfd, 2> events = {{{fd, POLLIN, 0}, {cancel, POLLIN, 0}}};
  poll(events.data(), events.size(), os::PollTimeout(limit));
  return (events[0].revents & POLLIN) != 0 && events[1].revents == 0;
}

// A program with which the server talks through its standard streams.
class Conversation {
 public:
  Conversation() = default;
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() {
    if (pid_ == 0) return;
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  absl::Status Start(os::Command command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return os::ErrnoError("make", "a socket");
    }
    input_ = os::Descriptor(ends[0]);
    const os::Descriptor far_end(ends[1]);
    ASSIGN_OR_RETURN(os::Pipe output, os::MakePipe());
    ASSIGN_OR_RETURN(os::Pipe errors, os::MakePipe());
    command.input = far_end.get();
    ASSIGN_OR_RETURN(pid_, os::Spawn(command, output.write_end.get(),
                                     errors.write_end.get()));
    output_ = std::move(output.read_end);
    errors_ = std::move(errors.read_end);
    return absl::OkStatus();
  }

  int input() const { return input_.get(); }
  int output() const { return output_.get(); }

  // What it has said of its failure, or else `otherwise`.
  absl::Status Complaint(absl::Status otherwise) const {
    std::array<char, 65536> buffer;
    const ssize_t count = read(errors_.get(), buffer.data(), buffer.size());
    if (count <= 0) return otherwise;
    return Failure({.errors = std::string(buffer.data(), count)});
  }

 private:
  pid_t pid_ = 0;
  os::Descriptor input_;
  os::Descriptor output_;
  os::Descriptor errors_;
};

}  // namespace

PodLink::PodLink(Task task)
    : task_(std::move(task)),
      cancel_(eventfd(0, EFD_CLOEXEC)),
      thread_(&PodLink::Work, this) {}

PodLink::~PodLink() {
  eventfd_write(cancel_.get(), 1);
  runner_.CutShort();
  thread_.join();
}

PodLink::Health PodLink::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

void PodLink::Work() {
  pthread_setname_np(pthread_self(), "kriger-pod");
  while (true) {
    const absl::Status status =
        task_.errand == Errand::kRelay ? Relay() : SendSupervisor();
    if (AwaitInput(cancel_.get(), -1, absl::ZeroDuration())) return;
    if (status.ok()) break;
    const int failures = NoteFailure(status);
    if (failures == 1) task_.on_trouble();
    const absl::Duration pause = std::min(
        absl::Milliseconds(250) * (1 << std::min(failures, 6)), kLongestPause);
    if (AwaitInput(cancel_.get(), -1, pause)) return;
  }
  const std::lock_guard lock(mutex_);
  health_ = {};
}

int PodLink::NoteFailure(absl::Status error) {
  const std::lock_guard lock(mutex_);
  if (health_.failures == 0) health_.failing_since = os::Uptime();
  health_.error = std::move(error);
  return ++health_.failures;
}

absl::Status PodLink::SendSupervisor() {
  ASSIGN_OR_RETURN(const os::Descriptor program,
                   os::Open(task_.supervisor_path, O_RDONLY));
  struct stat file = {};
  fstat(program.get(), &file);
  os::Command command = task_.kubectl.Exec(task_.pod, kInitContainer,
                                           ReceiveCommand(file.st_size));
  command.input = program.get();
  ASSIGN_OR_RETURN(const ProgramResult result,
                   runner_.Run(command, kSendLimit));
  return result.ok() ? absl::OkStatus() : Failure(result);
}

absl::Status PodLink::Relay() {
  Conversation kubectl;
  RETURN_IF_ERROR(kubectl.Start(task_.kubectl.Exec(
      task_.pod, kTrialContainer,
      {kSupervisorInPod, "--carry", "--replica", absl::StrCat(task_.replica),
       os::kSiteAttempts + task_.attempt_id})));
  if (!AwaitInput(kubectl.output(), cancel_.get(), kConnectLimit)) {
    return kubectl.Complaint(absl::UnavailableError("it does not answer"));
  }
  const Health before = health();
  const absl::Duration began = os::Uptime();
  {
    const std::lock_guard lock(mutex_);
    health_ = {};
  }
  const absl::Status status =
      supervisor::ServeDepot(*task_.depot, {.from_peer = kubectl.output(),
                                            .to_peer = kubectl.input(),
                                            .cancel = cancel_.get()});
  if (status.ok()) return status;
  // One that ends at once has mended nothing, and the pauses must go on
  // growing.
  if (os::Uptime() < began + absl::Seconds(1)) {
    const std::lock_guard lock(mutex_);
    health_ = before;
  }
  return kubectl.Complaint(status);
}

}  // namespace kriger::executor::kubernetes
