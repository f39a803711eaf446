#include "supervisor/crew.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;

// A shutdown or a preemption sends TERM to everything, and the command may get
// it first.
constexpr absl::Duration kShutdownSkew = absl::Milliseconds(300);
constexpr size_t kQuotedLines = 30;

bool EndedByTerm(int status) {
  return WIFSIGNALED(status) ? WTERMSIG(status) == SIGTERM
                             : WEXITSTATUS(status) == 128 + SIGTERM;
}

Exit WithStatus(Exit exit, int status) {
  if (WIFSIGNALED(status)) {
    exit.set_signal(WTERMSIG(status));
  } else {
    exit.set_exit_code(WEXITSTATUS(status));
  }
  return exit;
}

std::string Explain(const Exit& interruption, const internal::Launch& launch) {
  switch (interruption.cause()) {
    case Exit::STOPPED:
      return "the trial was told to stop";
    case Exit::TIMED_OUT:
      return absl::StrCat("the time-out of ",
                          absl::FormatDuration(ToDuration(launch.timeout())),
                          " has passed");
    default:
      return interruption.detail();
  }
}

}  // namespace

Crew Crew::ForTrial(std::vector<Member> members, MetricSources sources,
                    Peers* peers, Attempt& attempt) {
  return {std::move(members), std::move(sources), /*is_trial=*/true, peers,
          attempt};
}

Crew Crew::ForStep(const internal::Step& step, Attempt& attempt) {
  os::Command command{
      .arguments = {step.command().begin(), step.command().end()},
      .environment = attempt.EnvironmentWith(step.environment())};
  if (!step.working_dir().empty()) command.working_dir = step.working_dir();
  return {{Member{.name = attempt.label(), .command = std::move(command)}},
          {},
          /*is_trial=*/false,
          /*peers=*/nullptr,
          attempt};
}

Crew::Crew(std::vector<Member> members, MetricSources sources, bool is_trial,
           Peers* peers, Attempt& attempt)
    : members_(std::move(members)),
      sources_(std::move(sources)),
      is_trial_(is_trial),
      peers_(peers),
      attempt_(attempt),
      grace_period_(attempt.grace_period()),
      ending_logged_(members_.size()) {}

absl::StatusOr<Exit> Crew::Run() {
  const absl::Status started = Start();
  if (outputs_.empty()) return started;
  if (!started.ok()) Terminate(std::string(started.message()));
  Serve();
  RETURN_IF_ERROR(started);
  return Verdict();
}

absl::Status Crew::Start() {
  started_at_ = os::Uptime();
  for (const auto& source : sources_) {
    source->Announce(members_[0].command.environment);
  }
  if (is_trial_) oom_watch_.emplace();
  std::optional<ChildrenDieFirst> precedence;
  if (attempt_.launch.extends_environment()) precedence.emplace();
  std::vector<pid_t> leaders;
  for (const Member& member : members_) {
    const bool is_chief = leaders.empty();
    ProcessOutput output(attempt_.log,
                         is_chief ? attempt_.label() : member.name,
                         is_chief ? &sources_ : nullptr);
    const absl::StatusOr<pid_t> pid =
        output.Spawn(member.command, /*merged=*/!is_trial_);
    if (!pid.ok() && !is_chief) {
      return {pid.status().code(),
              absl::StrCat(member.name, ": ", pid.status().message())};
    }
    RETURN_IF_ERROR(pid.status());
    outputs_.push_back(std::move(output));
    tree_.Add(*pid, member.is_wrapper);
    leaders.push_back(*pid);
  }
  if (is_trial_) AnnounceStart(leaders);
  return absl::OkStatus();
}

void Crew::AnnounceStart(const std::vector<pid_t>& leaders) {
  if (attempt_.launch.has_timeout()) {
    timeout_at_ = os::Uptime() + ToDuration(attempt_.launch.timeout());
  }
  for (const auto& source : sources_) source->OnStart(leaders);
  for (size_t i = 0; i < leaders.size(); ++i) {
    attempt_.log.Event(
        absl::StrCat(members_[i].name, " started as process ", leaders[i]));
  }
  SetActivity("", attempt_);
  internal::JournalEntry entry;
  entry.set_started_pid(leaders[0]);
  attempt_.journal.Add(std::move(entry));
}

void Crew::Serve() {
  while (true) {
    std::vector<int> fds;
    for (const ProcessOutput& output : outputs_) output.ListDescriptors(fds);
    attempt_.Wait(NextDeadline(), fds);
    Reap();
    if (tree_.empty() && outputs_.size() == 1) break;
    Collect();
    Enforce();
    if (tree_.empty()) break;
  }
  for (ProcessOutput& output : outputs_) output.Drain();
  for (const auto& source : sources_) source->Drain();
  LogEndings();
}

absl::Duration Crew::NextDeadline() const {
  if (kill_at_ != kNever) return kill_at_;
  // The ticks start fast, so that the sources see short-lived processes too.
  const absl::Duration now = os::Uptime();
  const absl::Duration tick =
      peers_ != nullptr ? kFastTick
                        : std::max(kFastTick, (now - started_at_) / 8);
  return std::min(
      {now + tick, terminate_at_, timeout_at_, attempt_.inbox.stop_at()});
}

void Crew::Reap() {
  tree_.Reap();
  if (!tree_.status(0) || chief_ended_at_ != kNever) return;
  chief_ended_at_ = os::Uptime();
  if (peers_ != nullptr) peers_->SayCommandEnded();
}

void Crew::Collect() {
  for (ProcessOutput& output : outputs_) output.Collect();
  const absl::Duration now = os::Uptime();
  attempt_.log.Tick(now);
  for (const auto& source : sources_) source->Collect(now);
  if (oom_watch_) oom_watch_->Tick(now);
  if (peers_ != nullptr) peers_->Tick();
}

// Sends the signals that are due.
void Crew::Enforce() {
  Reap();
  if (outputs_.size() > 1) LogEndings();
  if (kill_at_ == kNever) {
    return tree_.status(0) ? WindDown() : WatchWhileChiefRuns();
  }
  if (os::Uptime() < std::min(kill_at_, attempt_.inbox.kill_at()) ||
      tree_.empty()) {
    return;
  }
  if (!std::exchange(has_killed_, true)) {
    attempt_.log.Event("killing what has outlasted the grace period");
  }
  tree_.KillAll();
  kill_at_ = os::Uptime() + kFastTick;
}

void Crew::WatchWhileChiefRuns() {
  interruption_ = attempt_.inbox.Interruption(timeout_at_);
  if (interruption_) {
    Terminate(Explain(*interruption_, attempt_.launch));
    if (peers_ != nullptr) peers_->SayInterrupted(*interruption_);
    return;
  }
  if (peers_ != nullptr) interruption_ = peers_->Summons();
  if (interruption_) return Terminate(interruption_->detail());
  for (size_t i = 1; i < members_.size(); ++i) {
    if (tree_.status(i).value_or(0) == 0) continue;
    blamed_ = i;
    return Terminate(members_[i].name + " has failed");
  }
}

void Crew::WindDown() {
  if (tree_.empty()) return;
  absl::Duration patience = kLinger;
  for (size_t i = 1; i < members_.size(); ++i) {
    if (tree_.status(i)) continue;
    if (!members_[i].is_server) {
      patience = std::max(grace_period_, kLinger);
    } else if (terminate_at_ == kNever) {
      tree_.Terminate(i);
    }
  }
  const absl::Duration now = os::Uptime();
  terminate_at_ = std::min(terminate_at_, now + patience);
  if (now >= terminate_at_ || attempt_.inbox.Interruption(timeout_at_)) {
    Terminate(is_trial_ ? "processes have outlived " + members_[0].name : "");
  }
}

void Crew::Terminate(const std::string& why) {
  if (!why.empty()) attempt_.log.Event("stopping: " + why);
  tree_.TerminateAll();
  kill_at_ = os::Uptime() + grace_period_;
}

void Crew::LogEndings() {
  for (size_t i = 0; is_trial_ && i < outputs_.size(); ++i) {
    const std::optional<int> status = tree_.status(i);
    if (!status || ending_logged_[i]) continue;
    ending_logged_[i] = true;
    outputs_[i].Collect();
    attempt_.log.Event(absl::StrCat(
        members_[i].name, " ", DescribeStatus(WithStatus({}, *status)),
        " after ", RoughDuration(os::Uptime() - started_at_)));
  }
}

// Whether the command may have ended on a signal that the supervisor got too.
bool Crew::WasSignalledWithUs(int status) {
  Inbox& inbox = attempt_.inbox;
  const absl::Duration deadline = chief_ended_at_ + kShutdownSkew;
  // A command that saves its state on TERM may exit with any code. Only where
  // jobs are preempted is that worth delaying every trial for.
  if (EndedByTerm(status) || attempt_.launch.extends_environment()) {
    while (!inbox.signalled() && os::Uptime() < deadline) {
      attempt_.Wait(deadline);
    }
  }
  inbox.Wait(absl::ZeroDuration());
  return status == 0 ? inbox.signalled_at() <= deadline : inbox.signalled();
}

Exit Crew::Verdict() {
  const int status = tree_.status(blamed_).value_or(0);
  if (interruption_) return WithStatus(*interruption_, status);
  if (WasSignalledWithUs(status)) {
    return WithStatus(attempt_.inbox.Lost(), status);
  }
  Exit exit = WithStatus({}, status);
  if (status == 0) return exit;
  const std::string words = last_words().MostTellingLine();
  exit.set_detail(blamed_ > 0 ? ReplicaFailed(members_[blamed_].name, words)
                              : words);
  if (oom_watch_ && oom_watch_->Explains(exit, last_words())) {
    exit.set_cause(Exit::OUT_OF_MEMORY);
    attempt_.log.Event("the kernel killed a process for want of memory");
  }
  return exit;
}

Exit RunStep(const internal::Step& step, Attempt& attempt) {
  Crew crew = Crew::ForStep(step, attempt);
  absl::StatusOr<Exit> exit = crew.Run();
  if (!exit.ok()) return NotStarted(exit.status());
  if (exit->cause() == Exit::ENDED && !Succeeded(*exit)) {
    const std::string& path = step.command(0);
    const std::string end = crew.last_words().LastLines(kQuotedLines);
    exit->set_detail(absl::StrCat(ToUtf8(os::BaseName(path)), " ",
                                  DescribeStatus(*exit),
                                  end.empty() ? "" : ":\n", end));
  }
  return *std::move(exit);
}

}  // namespace kriger::supervisor
