#include "tuner/study_ending.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/log.h"
#include "study/parameter_constraints.h"
#include "tuner/stopping_conditions.h"

namespace kriger::tuner {
namespace {

// Enough that a region of crashing parameters is rarely taken for a bug.
constexpr size_t kCrashesThatStopAJob = 4;

// The trials that have failed since the study was last resumed.
std::vector<const TrialRecord*> RecentFailures(const LiveStudy& study) {
  std::vector<const TrialRecord*> failures;
  for (const int64_t id : study.ids(v1::Trial::FAILED)) {
    const TrialRecord& record = study.trial(id).record;
    const v1::Trial::Origin origin = record.trial().origin();
    if (record.end_order() > study.record().forgiven_end_order() &&
        origin != v1::Trial::CONFIRMATION && origin != v1::Trial::ADDED) {
      failures.push_back(&record);
    }
  }
  return failures;
}

std::string Example(const TrialRecord& failure) {
  return absl::StrCat("; trial ", failure.trial().id(), ": ",
                      failure.trial().reason());
}

std::optional<std::string> ReasonToFail(const LiveStudy& study) {
  if (const int limit = study.spec().max_failed_trials(); limit > 0) {
    const auto failures = RecentFailures(study);
    if (std::ssize(failures) < limit) return std::nullopt;
    return absl::StrCat(CountOf(std::ssize(failures), "trial"),
                        " failed, and maxFailedTrials is ", limit,
                        Example(*failures.back()));
  }
  if (!study.launched().empty() || !SuspectsScript(study)) return std::nullopt;
  const auto failures = RecentFailures(study);
  return absl::StrCat("the first ", failures.size(),
                      " trials all failed, which suggests a bug in the job",
                      Example(*failures.back()));
}

void ForgetConfirming(internal::StudyRecord& record) {
  record.clear_state_after_confirming();
  record.clear_reason_after_confirming();
}

void End(v1::Study::State state, const std::string& reason, Draft& draft) {
  v1::Study& study = *draft.EditStudy().mutable_study();
  study.set_state(state);
  study.set_reason(reason);
  if (draft.study().is_confirming()) {
    ForgetConfirming(draft.EditStudy());
  } else {
    SetTime(draft.now(), study.mutable_end_time());
  }
}

void EndConfirming(Draft& draft) {
  const internal::StudyRecord& record = draft.study().record();
  End(record.state_after_confirming(), record.reason_after_confirming(), draft);
}

void NoteCondition(Draft& draft) {
  draft.EditStudy().mutable_study()->set_stopping_condition(
      MetCondition(draft.study()));
}

void Complete(Draft& draft) {
  const LiveStudy& study = draft.study();
  std::set<int64_t> failed = study.ids(v1::Trial::FAILED);
  std::erase_if(failed, [&study](int64_t id) {
    return study.trial(id).record.trial().origin() == v1::Trial::ADDED;
  });
  if (study.has_command() && !failed.empty() && !HasAnyResult(study)) {
    End(v1::Study::FAILED,
        "no trial succeeded" + Example(study.trial(*failed.rbegin()).record),
        draft);
  } else {
    End(v1::Study::COMPLETED, UsedUpReason(study), draft);
    NoteCondition(draft);
  }
}

}  // namespace

absl::Status CancelForbidden(LiveStudy& study) {
  if (!study.space().is_constrained()) return absl::OkStatus();
  Draft draft(study);
  for (const int64_t id : study.ids(v1::Trial::QUEUED)) {
    const LiveTrial& trial = study.trial(id);
    if (!HasCountedAttempt(trial.record)) continue;
    const absl::Status allowed = CheckAllowed(study.space(), trial.point);
    if (allowed.ok()) continue;
    draft.EndTrial(id, {v1::Trial::CANCELLED, std::string(allowed.message())});
  }
  return draft.Commit(Durability::kSurvivesKill);
}

bool HasAnyResult(const LiveStudy& study) {
  // A result from elsewhere says nothing about the script.
  const auto ran_here = [&study](int64_t id) {
    return study.trial(id).record.trial().origin() != v1::Trial::ADDED;
  };
  return std::ranges::any_of(study.ids(v1::Trial::SUCCEEDED), ran_here) ||
         std::ranges::any_of(study.ids(v1::Trial::STOPPED), ran_here);
}

bool SuspectsScript(const LiveStudy& study) {
  // A limit that the user has set replaces this rule.
  if (!study.has_command() || study.spec().max_failed_trials() > 0 ||
      HasAnyResult(study)) {
    return false;
  }
  const std::string& metric = study.objective().metric();
  size_t crashes = 0;
  bool crashed_after_reporting = false;
  for (const TrialRecord* failure : RecentFailures(study)) {
    if (!Crashed(*failure)) continue;
    ++crashes;
    crashed_after_reporting |= failure->trial().metrics().contains(metric);
  }
  const auto has_reported = [&](int64_t id) {
    return study.trial(id).measurements.Find(metric) != nullptr;
  };
  // A trial that has come further than any that crashed clears the script.
  return crashes >= kCrashesThatStopAJob &&
         (crashed_after_reporting ||
          std::ranges::none_of(study.launched(), has_reported));
}

std::string UsedUpReason(const LiveStudy& study) {
  if (const auto met = MetCondition(study);
      met != v1::Study::STOPPING_CONDITION_UNSPECIFIED) {
    return ConditionText(study, met);
  }
  if (study.RemainingTrials() == 0) {
    return absl::StrCat("the budget of ",
                        CountOf(study.spec().max_trials(), "trial"),
                        " is used up");
  }
  if (study.space().is_constrained()) {
    return "the search space is used up: every point that parameterConstraints "
           "allows has been tried";
  }
  return study.space().dimensions() == 0
             ? "there is no search space, and no run is queued"
             : "the search space is used up: every point has been tried";
}

absl::Status Settle(LiveStudy& study) {
  RETURN_IF_ERROR(CancelForbidden(study));
  if (study.state() == v1::Study::ACTIVE) {
    Draft draft(study);
    const bool is_idle =
        study.ids(v1::Trial::RUNNING).empty() && !study.HasTrialsToGive();
    if (study.is_confirming()) {
      if (!is_idle) return absl::OkStatus();
      EndConfirming(draft);
    } else if (const auto reason = ReasonToFail(study)) {
      BeginStop(v1::Study::FAILED, *reason, draft);
    } else if (is_idle) {
      Complete(draft);
    } else if (MustEndNow(study)) {
      BeginStop(v1::Study::COMPLETED, UsedUpReason(study), draft);
      NoteCondition(draft);
    } else {
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(draft.Commit(Durability::kSurvivesKill));
  } else if (study.state() != v1::Study::STOPPING) {
    return absl::OkStatus();
  }
  if (study.state() == v1::Study::STOPPING) {
    if (!study.launched().empty()) return absl::OkStatus();
    Draft draft(study);
    const v1::Study::State next = study.record().state_after_stop();
    if (study.is_confirming() && next == v1::Study::STOPPED) {
      EndConfirming(draft);
    } else {
      End(next, study.record().study().reason(), draft);
    }
    RETURN_IF_ERROR(draft.Commit(Durability::kSurvivesKill));
  }
  os::Log(absl::StrCat(study.name(), " is ",
                       v1::Study::State_Name(study.state()), ": ",
                       study.record().study().reason()));
  return absl::OkStatus();
}

void BeginStop(v1::Study::State final_state, const std::string& reason,
               Draft& draft) {
  internal::StudyRecord& record = draft.EditStudy();
  record.set_state_after_stop(final_state);
  record.mutable_study()->set_state(v1::Study::STOPPING);
  record.mutable_study()->set_reason(reason);
  for (const int64_t id : draft.study().ids(v1::Trial::RUNNING)) {
    TrialRecord& trial = draft.EditTrial(id);
    if (trial.run().intent() == TrialRecord::INTENT_UNSPECIFIED) {
      trial.mutable_run()->set_intent(TrialRecord::REQUEUE);
      trial.mutable_run()->set_intent_reason(final_state == v1::Study::COMPLETED
                                                 ? "interrupted: " + reason
                                                 : "the study was stopped");
    }
    if (IsLaunched(trial)) continue;
    const std::string why = trial.run().intent_reason();
    if (trial.run().intent() == TrialRecord::STOP_EARLY) {
      draft.EndTrial(id, {v1::Trial::STOPPED, why});
    } else {
      Requeue(why, draft.now(), trial);
    }
  }
}

void Reactivate(Draft& draft) {
  RestartClock(draft);
  internal::StudyRecord& record = draft.EditStudy();
  ForgetConfirming(record);
  record.set_forgiven_end_order(record.last_end_order());
  record.mutable_study()->set_state(v1::Study::ACTIVE);
  record.mutable_study()->clear_reason();
  record.mutable_study()->clear_stopping_condition();
  record.mutable_study()->clear_end_time();
  record.set_reactivations(record.reactivations() + 1);
}

void BeginConfirming(Draft& draft) {
  if (!HasEnded(draft.study().record().study())) return;
  internal::StudyRecord& record = draft.EditStudy();
  record.set_state_after_confirming(record.study().state());
  record.set_reason_after_confirming(record.study().reason());
  record.mutable_study()->set_state(v1::Study::ACTIVE);
  record.mutable_study()->clear_reason();
  record.set_reactivations(record.reactivations() + 1);
}

void ReactivateIfEndedByItself(Draft& draft) {
  const v1::Study::State state = draft.study().own_state();
  if (state == v1::Study::COMPLETED || state == v1::Study::FAILED) {
    Reactivate(draft);
  }
}

absl::Status CheckNewBudget(const LiveStudy& study, int max_trials,
                            int64_t counted) {
  if (max_trials >= std::max<int64_t>(counted, 1)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "maxTrials cannot be ", max_trials, ": it is the total, at least 1, and ",
      study.config().name(), " already has ", CountOf(counted, "trial")));
}

absl::Status CheckBudget(const LiveStudy& study, int64_t more_trials) {
  if (more_trials <= study.RemainingTrials()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "maxTrials is ", study.spec().max_trials(), ", and ",
      study.config().name(), " has ", CountOf(study.CountedTrials(), "trial"),
      ": raise it with `kriger resume --max-trials`"));
}

}  // namespace kriger::tuner
