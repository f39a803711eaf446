#include "supervisor/supervisor.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <memory>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "os/folder.h"
#include "os/spawn.h"
#include "supervisor/journal.h"
#include "supervisor/metrics/rewritten_file.h"
#include "supervisor/process_tree.h"
#include "supervisor/trial_output.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;

constexpr absl::Duration kNever = absl::InfiniteDuration();
constexpr absl::Duration kDefaultGracePeriod = absl::Seconds(10);
// Finds what inotify misses, such as an order written on another machine.
constexpr absl::Duration kSlowTick = absl::Seconds(1);
// Without inotify, and between rounds of KILL.
constexpr absl::Duration kFastTick = absl::Milliseconds(100);
// For what outlives the command to end by itself, as `tee` does.
constexpr absl::Duration kLinger = absl::Milliseconds(500);
// A shutdown sends TERM to everything, and the command may get it first.
constexpr absl::Duration kShutdownSkew = absl::Milliseconds(200);

sigset_t HandledSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT,
                           RewrittenFile::kSignal, StopSignal()}) {
    sigaddset(&signals, signal);
  }
  return signals;
}

bool EndedByTerm(int status) {
  return WIFSIGNALED(status) ? WTERMSIG(status) == SIGTERM
                             : WEXITSTATUS(status) == 128 + SIGTERM;
}

// Times are readings of os::Uptime.
class Supervisor {
 public:
  explicit Supervisor(const AttemptFolder& folder)
      : folder_(folder), journal_(folder.journal()) {}

  void Run() {
    Exit exit;
    if (const absl::Status status = Prepare(); !status.ok()) {
      exit = NotStarted(status);
    } else if (const std::optional<Exit::Cause> cause = DueCause()) {
      exit = Interrupted(*cause);
    } else if (const absl::StatusOr<pid_t> pid = Start(); !pid.ok()) {
      exit = NotStarted(pid.status());
    } else {
      exit = Follow(*pid);
    }
    RecordExit(exit);
  }

 private:
  absl::Status Prepare() {
    const sigset_t signals = HandledSignals();
    signals_ =
        os::Descriptor(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
    if (!signals_.valid()) return os::ErrnoError("listen to", "signals");
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
      return os::ErrnoError("become", "a subreaper");
    }
    ASSIGN_OR_RETURN(launch_, folder_.ReadLaunch());
    if (!launch_.trial_dir().empty()) {
      RETURN_IF_ERROR(os::MakeDirectories(launch_.trial_dir()));
    }
    const auto record = [this](internal::Report report) {
      internal::JournalEntry entry;
      *entry.mutable_report() = std::move(report);
      journal_.Add(std::move(entry));
    };
    ASSIGN_OR_RETURN(output_, TrialOutput::Open(launch_, folder_, record));
    if (watch_.Add(folder_.path(), IN_CREATE | IN_MOVED_TO) &&
        watch_.Add(folder_.metrics(),
                   IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO)) {
      tick_ = kSlowTick;
    }
    ReadSignals();
    ReadStopOrders();
    return absl::OkStatus();
  }

  absl::StatusOr<pid_t> Start() {
    os::Command command{
        .arguments = {launch_.command().begin(), launch_.command().end()},
        .environment = os::ParseEnvironment(launch_.environment())};
    if (!launch_.working_dir().empty()) {
      command.working_dir = launch_.working_dir();
    }
    command.environment[kMarkerVariable] = launch_.attempt_id();
    ASSIGN_OR_RETURN(const pid_t pid, output_->Spawn(std::move(command)));
    if (launch_.has_timeout()) {
      timeout_at_ = os::Uptime() + ToDuration(launch_.timeout());
    }
    internal::JournalEntry entry;
    entry.set_started_pid(pid);
    journal_.Add(std::move(entry));
    return pid;
  }

  // Serves the trial until none of its processes is left.
  Exit Follow(pid_t command) {
    ProcessTree tree(command);
    while (true) {
      journal_.Flush().IgnoreError();  // It is tried again at each tick.
      Wait(NextDeadline(tree));
      tree.Reap();
      if (tree.empty()) break;
      output_->Collect(os::Uptime());
      Enforce(tree);
    }
    output_->Drain();
    return Ended(tree.command_status().value_or(0));
  }

  absl::Duration NextDeadline(const ProcessTree& tree) const {
    if (kill_at_ != kNever) return kill_at_;
    return tree.command_status() ? linger_until_
                                 : std::min(stop_at_, timeout_at_);
  }

  // Sends the signals that are due.
  void Enforce(ProcessTree& tree) {
    tree.Reap();
    const absl::Duration now = os::Uptime();
    if (kill_at_ != kNever) {
      if (now < kill_at_) return;
      tree.Signal(SIGKILL);
      kill_at_ = now + kFastTick;
      return;
    }
    if (tree.command_status()) {
      linger_until_ = std::min(linger_until_, now + kLinger);
      if (now < linger_until_) return;
    } else {
      cause_ = DueCause();
      if (!cause_) return;
    }
    tree.Signal(SIGTERM);
    // A suspended process could not use its grace period.
    tree.Signal(SIGCONT);
    kill_at_ =
        now + (launch_.has_grace_period() ? ToDuration(launch_.grace_period())
                                          : kDefaultGracePeriod);
  }

  // Why the command must end now, if it must.
  std::optional<Exit::Cause> DueCause() const {
    if (os::Uptime() >= std::min(stop_at_, timeout_at_)) {
      return stop_at_ <= timeout_at_ ? Exit::STOPPED : Exit::TIMED_OUT;
    }
    if (received_signal_ != 0) return Exit::LOST;
    return std::nullopt;
  }

  // Sleeps until something happens, or until `deadline` or the next tick.
  void Wait(absl::Duration deadline) {
    std::array<pollfd, 4> events = {{
        {.fd = signals_.get(), .events = POLLIN},
        {.fd = watch_.fd(), .events = POLLIN},
        {.fd = output_ ? output_->fd(Stream::kOut) : -1, .events = POLLIN},
        {.fd = output_ ? output_->fd(Stream::kErr) : -1, .events = POLLIN},
    }};
    poll(events.data(), events.size(),
         os::PollTimeout(std::min(deadline - os::Uptime(), tick_)));
    ReadSignals();
    const bool changed = !watch_.Read().empty();
    if (changed || os::Uptime() >= orders_read_at_ + tick_) ReadStopOrders();
  }

  void ReadSignals() {
    signalfd_siginfo info;
    while (read(signals_.get(), &info, sizeof(info)) > 0) {
      const int signal = static_cast<int>(info.ssi_signo);
      if (signal == StopSignal()) {
        StopAfter(absl::Milliseconds(info.ssi_int));
      } else if (signal != SIGCHLD && signal != RewrittenFile::kSignal) {
        received_signal_ = signal;
      }
    }
  }

  void ReadStopOrders() {
    for (const absl::Duration delay : folder_.StopOrders()) StopAfter(delay);
    orders_read_at_ = os::Uptime();
  }

  // An order that is seen again falls due later, and so changes nothing.
  void StopAfter(absl::Duration delay) {
    stop_at_ = std::min(stop_at_, os::Uptime() + delay);
  }

  Exit Ended(int status) {
    if (!cause_ && EndedByTerm(status)) {
      const absl::Duration deadline = os::Uptime() + kShutdownSkew;
      while (received_signal_ == 0 && os::Uptime() < deadline) Wait(deadline);
    }
    if (!cause_ && status != 0 && received_signal_ != 0) cause_ = Exit::LOST;
    Exit exit = cause_ ? Interrupted(*cause_) : Exit();
    if (WIFSIGNALED(status)) {
      exit.set_signal(WTERMSIG(status));
    } else {
      exit.set_exit_code(WEXITSTATUS(status));
    }
    if (!cause_ && status != 0) {
      exit.set_detail(output_->last_words().MostTellingLine());
      if (IsOutOfRoom(exit.detail())) exit.set_cause(Exit::DISK_FULL);
    }
    return exit;
  }

  Exit Interrupted(Exit::Cause cause) const {
    Exit exit;
    exit.set_cause(cause);
    if (cause == Exit::LOST) {
      exit.set_detail(absl::StrCat("its supervisor received SIG",
                                   sigabbrev_np(received_signal_)));
    }
    return exit;
  }

  static Exit NotStarted(const absl::Status& status) {
    Exit exit;
    exit.set_detail(std::string(status.message()));
    if (SpeaksOfFullDisk(exit.detail())) {
      exit.set_cause(Exit::DISK_FULL);
    } else if (absl::IsResourceExhausted(status) || absl::IsDataLoss(status) ||
               absl::IsUnavailable(status)) {
      // Out of memory, processes or descriptors: not the command's fault.
      exit.set_cause(Exit::LOST);
    } else {
      exit.set_cause(Exit::NOT_STARTED);
    }
    return exit;
  }

  static bool SpeaksOfFullDisk(absl::string_view text) {
    return absl::StrContains(text, std::strerror(ENOSPC)) ||
           absl::StrContains(text, std::strerror(EDQUOT));
  }

  bool IsOutOfRoom(absl::string_view last_words) const {
    // A read-only working folder always looks full, so it takes both signs.
    return output_->log().out_of_room() || os::IsDiskFull(folder_.path()) ||
           os::IsDiskFull(launch_.trial_dir()) ||
           (SpeaksOfFullDisk(last_words) &&
            os::IsDiskFull(launch_.working_dir()));
  }

  // Waits for room if need be: the trial's result may exist nowhere else.
  void RecordExit(const Exit& exit) {
    internal::JournalEntry entry;
    *entry.mutable_exit() = exit;
    journal_.Add(std::move(entry));
    while (absl::IsResourceExhausted(journal_.Flush()) &&
           received_signal_ == 0 && os::Exists(folder_.path())) {
      Wait(kNever);
      if (output_) output_->Drain();
    }
    journal_.Sync();
  }

  const AttemptFolder folder_;
  JournalWriter journal_;
  internal::Launch launch_;
  std::unique_ptr<TrialOutput> output_;
  os::Descriptor signals_;
  os::FolderWatch watch_;
  absl::Duration tick_ = kFastTick;
  absl::Duration orders_read_at_;

  absl::Duration stop_at_ = kNever;
  absl::Duration timeout_at_ = kNever;
  absl::Duration linger_until_ = kNever;
  // Set once TERM has been sent.
  absl::Duration kill_at_ = kNever;
  // Why the command was signalled, if it was.
  std::optional<Exit::Cause> cause_;
  // A signal that told the supervisor itself to end.
  int received_signal_ = 0;
};

}  // namespace

void BlockSignals() {
  const sigset_t signals = HandledSignals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // Were it ignored, the kernel would discard the command's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void Supervise(const AttemptFolder& folder) { Supervisor(folder).Run(); }

}  // namespace kriger::supervisor
