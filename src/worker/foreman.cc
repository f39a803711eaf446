#include "worker/foreman.h"

#include <algorithm>
#include <ctime>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/worker/terms.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/log.h"
#include "supervisor/file_trees.h"

namespace kriger::worker {
namespace {

// A broken machine would otherwise use up the retries of one trial after
// another.
constexpr absl::Duration kRestAfterFault = absl::Minutes(1);
constexpr absl::Duration kFarewellLimit = absl::Seconds(3);

// An id becomes a folder's name.
bool IsAttemptId(const std::string& id) {
  return !id.empty() && std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || c == '-';
  });
}

}  // namespace

Foreman::Foreman(Workshop workshop, std::string address)
    : workshop_(std::move(workshop)),
      address_(std::move(address)),
      lease_(ToDuration(workshop_.worker.lease())) {
  workshop_.on_end = [this](const Errand& errand) {
    if (is_urged_ || errand.shows_fault()) Interrupt();
  };
}

Foreman::~Foreman() {
  for (const auto& [id, errand] : errands_) errand->Abandon();
  // An errand may have been about to call.
  while (!std::ranges::all_of(errands_, [](const auto& errand) {
    return errand.second->has_ended();
  })) {
    workshop_.line.Reset();
    absl::SleepFor(absl::Milliseconds(10));
  }
}

absl::Status Foreman::Run() {
  Lock lock(mutex_);
  TakeUpLeftovers();
  while (true) {
    // First, so that it shows whatever is missed below.
    const std::stop_token cancel = WatchForInterruption();
    Reap();
    if (mood_ == Mood::kLeaving) {
      return absl::CancelledError(
          "the worker has left its trials to their leases");
    }
    if (mood_ != Mood::kWorking && errands_.empty()) break;
    RETURN_IF_ERROR(CheckIn(cancel, lock));
  }
  internal::CheckInRequest farewell = MakeRequest();
  farewell.set_is_leaving(true);
  farewell.set_is_urgent(true);
  lock.unlock();
  workshop_.line.CheckIn(farewell, kFarewellLimit).IgnoreError();
  os::Log("the worker has ended");
  return absl::OkStatus();
}

void Foreman::Urge() {
  const Lock lock(mutex_);
  is_urged_ = true;
  const std::string trials = CountOf(std::ssize(errands_), "trial");
  if (mood_ == Mood::kWorking) {
    mood_ = Mood::kDraining;
    if (!errands_.empty()) {
      os::Log(absl::StrCat("draining: waiting for ", trials,
                           "; another Ctrl-C or SIGTERM gives them back"));
    }
  } else if (mood_ == Mood::kDraining) {
    mood_ = Mood::kGivingBack;
    os::Log(absl::StrCat("giving back ", trials, " with their checkpoints"));
    for (const auto& [id, errand] : errands_) errand->GiveBack();
  } else {
    mood_ = Mood::kLeaving;
  }
  Interrupt();
}

std::stop_token Foreman::WatchForInterruption() {
  const Lock lock(check_in_mutex_);
  check_in_ = {};
  return check_in_.get_token();
}

void Foreman::Interrupt() {
  const Lock lock(check_in_mutex_);
  check_in_.request_stop();
  changed_.notify_all();
}

void Foreman::TakeUpLeftovers() {
  for (const std::string& id : workshop_.executor.Attempts()) {
    errands_[id] =
        std::make_unique<Errand>(workshop_, id, "attempt " + id.substr(0, 10));
  }
  const std::string work = workshop_.premises.work();
  for (const std::string& id : os::ListFolder(work)) {
    if (IsAttemptId(id) && !errands_.contains(id)) {
      supervisor::ForceRemove(absl::StrCat(work, "/", id)).IgnoreError();
    }
  }
}

void Foreman::Reap() {
  std::erase_if(errands_, [this](const auto& entry) {
    const Errand& errand = *entry.second;
    if (errand.shows_fault()) rests_until_ = os::Uptime() + kRestAfterFault;
    return errand.has_ended();
  });
}

std::string Foreman::Refusal() {
  if (mood_ != Mood::kWorking) return "is draining";
  std::string refusal;
  if (os::IsDiskFull(workshop_.premises.path())) {
    refusal = "has a full disk";
  } else if (os::Uptime() < rests_until_) {
    refusal = "has just failed to start a trial";
  }
  if (std::exchange(refusal_, refusal) != refusal) {
    os::Log(refusal.empty() ? "the worker takes trials again"
                            : "the worker takes no trials: it " + refusal);
  }
  return refusal;
}

internal::CheckInRequest Foreman::MakeRequest() {
  internal::CheckInRequest request;
  *request.mutable_worker() = workshop_.worker;
  request.set_serial(absl::ToInt64Nanoseconds(os::SinceBoot()));
  for (const auto& [id, errand] : errands_) request.add_attempt_ids(id);
  request.set_refusal(Refusal());
  request.set_is_urgent(!is_connected_.value_or(false));
  return request;
}

absl::Status Foreman::CheckIn(const std::stop_token& cancel, Lock& lock) {
  const internal::CheckInRequest request = MakeRequest();
  lock.unlock();
  const absl::Duration limit = executor::RenewalLimit(lease_);
  const absl::Duration asked_at = os::SinceBoot();
  const absl::StatusOr<internal::CheckInResponse> response =
      workshop_.line.CheckIn(request, limit + absl::Seconds(2), cancel);
  lock.lock();
  if (!response.ok()) {
    if (!IsTransient(response.status())) return response.status();
    if (!cancel.stop_requested()) NoteAbsence(response.status(), lock);
    return absl::OkStatus();
  }
  if (!std::exchange(is_connected_, true).value_or(false)) {
    os::Log("connected to the server at " + address_);
    for (const auto& [id, errand] : errands_) errand->Nudge();
  }
  Follow(*response, request.refusal().empty() && mood_ == Mood::kWorking,
         os::SinceBoot() - asked_at <= limit);
  return absl::OkStatus();
}

void Foreman::Follow(const internal::CheckInResponse& response, bool takes_new,
                     bool is_prompt) {
  const bool renews =
      is_prompt && os::Uptime() - renewed_at_ >= executor::HoldTime(lease_) / 2;
  if (renews) renewed_at_ = os::Uptime();
  std::set<std::string> assigned;
  for (const internal::Assignment& assignment : response.assignments()) {
    const std::string& id = assignment.attempt_id();
    assigned.insert(id);
    if (const auto known = errands_.find(id); known != errands_.end()) {
      if (renews) known->second->RenewLease();
      if (assignment.is_nudged()) known->second->Nudge();
    } else if (takes_new && IsAttemptId(id)) {
      errands_[id] = std::make_unique<Errand>(
          workshop_, id,
          absl::StrCat("trial ", assignment.trial_id(), " of ",
                       assignment.study_name()));
    }
  }
  // Its next question has it dismissed.
  for (const auto& [id, errand] : errands_) {
    if (!assigned.contains(id)) errand->Nudge();
  }
}

void Foreman::NoteAbsence(const absl::Status& status, Lock& lock) {
  if (std::exchange(is_connected_, false).value_or(true)) {
    os::Log(absl::StrCat(absl::IsDeadlineExceeded(status)
                             ? "no answer from the server at " + address_
                             : std::string(status.message()),
                         "; the worker keeps trying"));
  }
  workshop_.line.Reset();
  changed_.wait_for(
      lock, absl::ToChronoNanoseconds(std::min(absl::Seconds(1), lease_ / 20)));
}

}  // namespace kriger::worker
