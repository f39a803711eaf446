#include "tuner/stopping_conditions.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/validation.h"

namespace kriger::tuner {
namespace {

const v1::StudyStoppingConfig& ConditionsOf(const LiveStudy& study) {
  return study.spec().study_stopping_config();
}

// The end order of the best trial with a final value, or of the latest to join
// the Pareto set; or else 0.
int64_t BestEndOrder(const LiveStudy& study) {
  int64_t latest = 0;
  for (const v1::Trial* leader : study.Leaders()) {
    if (!HasFinalValue(*leader)) continue;
    latest = std::max(latest, study.trial(leader->id()).record.end_order());
  }
  return latest;
}

bool HasEnoughTrials(const LiveStudy& study) {
  return study.CountedTrials() - study.Count(v1::Trial::QUEUED) -
             study.Count(v1::Trial::RUNNING) >=
         ConditionsOf(study).min_num_trials();
}

bool HasReachedTarget(const LiveStudy& study) {
  const Objective& objective = study.objective();
  return ConditionsOf(study).has_target_value() &&
         BestEndOrder(study) > study.record().target_waived_end_order() &&
         objective.Score(study.best()->objective()) >=
             objective.Score(ConditionsOf(study).target_value());
}

bool LacksProgress(const LiveStudy& study) {
  const int limit = ConditionsOf(study).max_num_trials_no_progress();
  if (limit == 0) return false;
  const int64_t since =
      std::max(BestEndOrder(study), study.record().progress_waived_end_order());
  if (study.record().last_end_order() - since < limit) return false;
  // Only the trials that the study has really tried count against it.
  return std::ranges::count_if(study.trials(), [since](const LiveTrial& live) {
           const v1::Trial& trial = live.record.trial();
           return live.record.end_order() > since && !trial.discarded() &&
                  trial.state() != v1::Trial::CANCELLED &&
                  trial.origin() != v1::Trial::ADDED &&
                  trial.origin() != v1::Trial::CONFIRMATION;
         }) >= limit;
}

// The condition that the trials' results meet, if any.
v1::Study::StoppingCondition MetByResults(const LiveStudy& study) {
  if (study.spec().has_study_stopping_config() && HasEnoughTrials(study)) {
    if (HasReachedTarget(study)) return v1::Study::TARGET_VALUE;
    if (LacksProgress(study)) return v1::Study::MAX_NUM_TRIALS_NO_PROGRESS;
  }
  return v1::Study::STOPPING_CONDITION_UNSPECIFIED;
}

bool IsOutOfTime(const LiveStudy& study) {
  return ConditionsOf(study).has_max_duration() &&
         Deadline(study) <= absl::Now();
}

// What the clock shows. A server that was away at the deadline ends the study
// late, which uses no time.
absl::Duration TimeUsed(const LiveStudy& study, absl::Time now) {
  const v1::Study& stored = study.record().study();
  const absl::Duration used =
      (stored.has_end_time() ? ToTime(stored.end_time()) : now) -
      ToTime(stored.create_time()) - ToDuration(study.record().idle_time());
  return ConditionsOf(study).has_max_duration()
             ? std::min(used, ToDuration(ConditionsOf(study).max_duration()))
             : used;
}

std::string DurationText(absl::Duration duration) {
  return absl::FormatDuration(absl::Ceil(duration, absl::Milliseconds(1)));
}

absl::Status SetMaxDuration(const google::protobuf::Duration& duration,
                            Draft& draft) {
  v1::StudyConfig checked = draft.config();
  const auto set = [&duration](v1::StudyConfig& config) {
    *config.mutable_hyperparameters()
         ->mutable_study_stopping_config()
         ->mutable_max_duration() = duration;
  };
  set(checked);
  RETURN_IF_ERROR(Normalize(checked).status());
  const absl::Duration used = TimeUsed(draft.study(), draft.now());
  if (ToDuration(duration) <= used) {
    return absl::InvalidArgumentError(absl::StrCat(
        "maxDuration cannot be ", DurationText(ToDuration(duration)),
        ": it is the total, and ", checked.name(), " has already used ",
        DurationText(used)));
  }
  set(draft.EditConfig());
  return absl::OkStatus();
}

}  // namespace

absl::Time Deadline(const LiveStudy& study) {
  if (study.own_state() != v1::Study::ACTIVE ||
      !ConditionsOf(study).has_max_duration()) {
    return absl::InfiniteFuture();
  }
  return ToTime(study.record().study().create_time()) +
         ToDuration(study.record().idle_time()) +
         ToDuration(ConditionsOf(study).max_duration());
}

v1::Study::StoppingCondition MetCondition(const LiveStudy& study) {
  const v1::Study::StoppingCondition met = MetByResults(study);
  return met == v1::Study::STOPPING_CONDITION_UNSPECIFIED && IsOutOfTime(study)
             ? v1::Study::MAX_DURATION
             : met;
}

bool MustEndNow(const LiveStudy& study) {
  return IsOutOfTime(study) ||
         (ConditionsOf(study).should_stop_asap() &&
          MetByResults(study) != v1::Study::STOPPING_CONDITION_UNSPECIFIED);
}

std::string ConditionText(const LiveStudy& study,
                          v1::Study::StoppingCondition condition) {
  const v1::StudyStoppingConfig& conditions = ConditionsOf(study);
  switch (condition) {
    case v1::Study::MAX_DURATION:
      return absl::StrCat("the time budget (maxDuration) of ",
                          DurationText(ToDuration(conditions.max_duration())),
                          " is used up");
    case v1::Study::TARGET_VALUE:
      return absl::StrCat("the target (targetValue) of ",
                          FormatNumber(conditions.target_value()),
                          " is reached: trial ", study.best()->id(), " has ",
                          study.objective().metric(), "=",
                          study.best()->objective());
    default:
      return absl::StrCat(
          "no progress in ",
          CountOf(conditions.max_num_trials_no_progress(), "trial"),
          " (maxNumTrialsNoProgress)",
          BestEndOrder(study) == 0 ? ""
          : study.criteria().has_trade_off()
              ? ": the Pareto set has not changed"
              : absl::StrCat(": trial ", study.best()->id(),
                             " is still the best"));
  }
}

void RestartClock(Draft& draft) {
  const LiveStudy& study = draft.study();
  SetDuration(draft.now() - ToTime(study.record().study().create_time()) -
                  TimeUsed(study, draft.now()),
              draft.EditStudy().mutable_idle_time());
}

absl::StatusOr<bool> ReviewConditions(const v1::ResumeStudyRequest& request,
                                      Draft& draft,
                                      v1::ResumeStudyResponse& response) {
  const LiveStudy& study = draft.study();
  if (request.has_max_duration()) {
    RETURN_IF_ERROR(SetMaxDuration(request.max_duration(), draft));
  }
  const bool has_room = request.has_max_trials() ||
                        !study.ids(v1::Trial::QUEUED).empty() ||
                        (study.RemainingTrials() > 0 && !study.IsSpaceUsedUp());
  if (study.own_state() != v1::Study::COMPLETED || !has_room ||
      MetByResults(study) == v1::Study::STOPPING_CONDITION_UNSPECIFIED) {
    return request.has_max_duration();
  }
  const int64_t last = study.record().last_end_order();
  if (HasReachedTarget(study)) {
    draft.EditStudy().set_target_waived_end_order(last);
    response.add_warnings(
        "targetValue has been reached, so the study now goes on until it has "
        "a new best trial");
  }
  if (LacksProgress(study)) {
    draft.EditStudy().set_progress_waived_end_order(last);
    response.add_warnings("maxNumTrialsNoProgress counts afresh from here");
  }
  return true;
}

}  // namespace kriger::tuner
