#include "worker/errand.h"

#include <algorithm>
#include <csignal>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "os/log.h"
#include "supervisor/attempt.h"
#include "supervisor/file_trees.h"
#include "supervisor/relay/courier.h"
#include "supervisor/relay/fetch.h"

namespace kriger::worker {
namespace {

using internal::Exit;

constexpr absl::Duration kRoomInterval = absl::Milliseconds(250);
constexpr absl::Duration kKillInterval = absl::Milliseconds(20);

std::string Describe(const Exit& exit) {
  const std::string detail = exit.detail().substr(0, exit.detail().find('\n'));
  switch (exit.cause()) {
    case Exit::ENDED:
      return supervisor::DescribeStatus(exit);
    case Exit::STOPPED:
      return "was stopped";
    case Exit::TIMED_OUT:
      return "timed out";
    case Exit::PREEMPTED:
      return "goes back to the queue: " + detail;
    default:
      return "could not run: " + detail;
  }
}

}  // namespace

Errand::Errand(const Workshop& workshop, std::string attempt_id,
               std::string title)
    : workshop_(workshop),
      id_(std::move(attempt_id)),
      title_(std::move(title)),
      folder_(absl::StrCat(workshop.premises.attempts(), "/", id_)),
      link_(workshop.line, workshop.worker.id(), id_, cancel_.get_token()),
      has_started_(folder_.ReadClaim().value_or(std::nullopt).has_value()),
      thread_([this] { Run(); }) {}

void Errand::RenewLease() const {
  // It needs no room on a full disk. Before the folder exists it is not needed.
  folder_.WriteNote(supervisor::kLeaseNote, "").IgnoreError();
}

void Errand::GiveBack() {
  const std::lock_guard lock(start_mutex_);
  if (has_started_) {
    workshop_.executor.Stop(id_, {}).IgnoreError();
  } else {
    Abandon();
  }
}

void Errand::Run() {
  const absl::StatusOr<Exit> exit = Work();
  if (exit.ok()) {
    os::Log(absl::StrCat(title_, " ", Describe(*exit)));
  } else if (absl::IsAborted(exit.status())) {
    os::Log(title_ + " is no longer this worker's, and is ended here");
  } else if (!cancel_.stop_requested()) {
    os::Log(absl::StrCat(title_, " is given up: ", exit.status().message()));
    shows_fault_ = true;
  }
  // A later worker may still hand in what a supervisor has left.
  if (exit.ok() || !cancel_.stop_requested() || !has_started_) Clear();
  has_ended_ = true;
  workshop_.on_end(*this);
}

absl::StatusOr<Exit> Errand::Work() {
  if (has_started_) {
    os::Log(title_ + " is taken up again");
  } else if (const absl::Status started = Start(); started.ok()) {
    os::Log(title_ + " has started");
  } else if (supervisor::IsCutOff(started)) {
    return started;
  } else {
    Exit exit = supervisor::NotFetched(started);
    shows_fault_ = exit.cause() == Exit::LOST;
    RETURN_IF_ERROR(supervisor::GiveUp(link_, exit));
    return exit;
  }
  return supervisor::Carry(link_, folder_);
}

absl::Status Errand::Start() {
  ASSIGN_OR_RETURN(const std::string root, workshop_.premises.PlainPath());
  ASSIGN_OR_RETURN(internal::Launch launch,
                   supervisor::Fetch(link_, folder_, root));
  *launch.mutable_lease() = workshop_.worker.lease();
  launch.set_parallel_trials(
      std::min(launch.parallel_trials(), workshop_.worker.slots()));
  os::Environment environment = os::ParseEnvironment(launch.environment());
  environment.insert(workshop_.variables.begin(), workshop_.variables.end());
  const std::vector<std::string> entries = os::EnvironmentEntries(environment);
  launch.mutable_environment()->Assign(entries.begin(), entries.end());
  RETURN_IF_ERROR(AwaitRoom(launch));
  const std::lock_guard lock(start_mutex_);
  if (cancel_.stop_requested()) return absl::CancelledError("it is given back");
  RETURN_IF_ERROR(workshop_.executor.Start(launch));
  has_started_ = true;
  return absl::OkStatus();
}

// The attempt before it may still be leaving. The last question also makes sure
// that the attempt is still this worker's when its lease begins.
absl::Status Errand::AwaitRoom(const internal::Launch& launch) {
  while (true) {
    absl::Status room = workshop_.executor.Reserve(launch);
    internal::RelayRequest nothing;
    RETURN_IF_ERROR(link_.Ask(nothing).status());
    if (!absl::IsResourceExhausted(room)) return room;
    link_.Pause(kRoomInterval);
  }
}

// A supervisor that still runs is killed outright: with time to end, it would
// upload its outputs over those of the attempt that has replaced it.
void Errand::Clear() {
  while (absl::IsFailedPrecondition(workshop_.executor.Release(id_))) {
    const auto claim = folder_.ReadClaim().value_or(std::nullopt);
    if (!claim || cancel_.stop_requested()) return;
    if (os::IsRunning(claim->process)) kill(claim->process.pid, SIGKILL);
    absl::SleepFor(kKillInterval);
  }
  const absl::Status removed = supervisor::ForceRemove(
      absl::StrCat(workshop_.premises.work(), "/", id_));
  if (!removed.ok()) os::Log(removed.message());
}

}  // namespace kriger::worker
