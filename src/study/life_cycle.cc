#include "study/life_cycle.h"

#include <cmath>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "study/names.h"

namespace kriger {
namespace {

std::string MissingObjective(const std::string& metric,
                             const std::vector<std::string>& seen) {
  const std::string start =
      absl::StrCat("ended without reporting the objective '", metric, "'");
  if (seen.empty()) return start + " or any other metric";
  const auto match = ClosestMatch(metric, seen);
  return absl::StrCat(
      start, "; it reported ", Abbreviate(absl::StrJoin(seen, ", "), 400),
      match
          ? absl::StrCat(" (should hyperparameterMetricTag be '", *match, "'?)")
          : "");
}

// The standard fixes std::seed_seq's algorithm, so this is the same everywhere.
int64_t TrialSeed(int64_t study_seed, int64_t id) {
  std::seed_seq sequence{study_seed, study_seed >> 32, id};
  uint32_t bits = 0;
  sequence.generate(&bits, &bits + 1);
  return bits >> 1;
}

void EndAttempt(const std::string& outcome, absl::Time now,
                TrialRecord& record) {
  if (!record.has_run()) return;
  record.clear_run();
  v1::Attempt& attempt = *record.mutable_trial()->mutable_attempts()->rbegin();
  SetTime(now, attempt.mutable_end_time());
  attempt.set_outcome(outcome);
}

void MarkRunning(TrialRecord& record) {
  record.mutable_run();
  record.clear_lease_lapsed();
  record.mutable_trial()->set_state(v1::Trial::RUNNING);
  record.mutable_trial()->clear_reason();
}

}  // namespace

Ending RequireObjective(const Objective& objective,
                        const Measurements& measurements, Ending intended) {
  if (!objective.exists()) return intended;
  const auto selected = objective.Select(measurements);
  if (!selected) {
    return {v1::Trial::FAILED,
            MissingObjective(objective.metric(), measurements.Names()),
            TrialRecord::CRASH};
  }
  if (std::isfinite(selected->value)) return intended;
  return {v1::Trial::FAILED, DivergenceReason(objective, *selected),
          TrialRecord::PARAMETERS};
}

std::string DivergenceReason(const Objective& objective,
                             const Series::Sample& sample) {
  return absl::StrCat("diverged: ", objective.metric(), " was ",
                      std::isnan(sample.value)
                          ? "NaN"
                          : "infinite (" + FormatNumber(sample.value) + ")",
                      " at step ", sample.step);
}

TrialRecord NewTrial(const v1::Study& study, int64_t study_seed, int64_t id,
                     const ParamMap& params, v1::Trial::Origin origin,
                     absl::Time now) {
  TrialRecord record;
  v1::Trial& trial = *record.mutable_trial();
  trial.set_name(TrialName(study.name(), id));
  trial.set_id(id);
  trial.set_state(v1::Trial::QUEUED);
  *trial.mutable_params() = params;
  trial.set_origin(origin);
  trial.set_seed(TrialSeed(study_seed, id));
  trial.set_config_revision(study.config_revision());
  SetTime(now, trial.mutable_create_time());
  return record;
}

void StartAttempt(const std::string& executor, absl::Time now,
                  TrialRecord& record) {
  MarkRunning(record);
  v1::Trial& trial = *record.mutable_trial();
  SetTime(now, trial.mutable_start_time());
  trial.clear_lease();
  v1::Attempt& attempt = *trial.add_attempts();
  attempt.set_number(trial.attempts_size());
  attempt.set_executor(executor);
  *attempt.mutable_start_time() = trial.start_time();
}

void ResumeAttempt(TrialRecord& record) {
  MarkRunning(record);
  record.set_lost_attempts(record.lost_attempts() - 1);
  v1::Attempt& attempt = *record.mutable_trial()->mutable_attempts()->rbegin();
  attempt.clear_end_time();
  attempt.clear_outcome();
}

void Requeue(const std::string& reason, absl::Time now, TrialRecord& record) {
  EndAttempt(reason, now, record);
  record.mutable_trial()->set_state(v1::Trial::QUEUED);
  record.mutable_trial()->set_reason(reason);
}

void EndTrial(const Ending& ending, int64_t end_order, absl::Time now,
              TrialRecord& record) {
  EndAttempt(ending.reason.empty()
                 ? absl::AsciiStrToLower(v1::Trial::State_Name(ending.state))
                 : ending.reason,
             now, record);
  record.set_end_order(end_order);
  record.set_blame(ending.blame);
  record.clear_lease_lapsed();
  v1::Trial& trial = *record.mutable_trial();
  trial.set_state(ending.state);
  trial.set_reason(ending.reason);
  SetTime(now, trial.mutable_end_time());
  if (ending.state == v1::Trial::FAILED) trial.clear_objective();
}

void Retry(TrialRecord& record) {
  v1::Trial trial = record.trial();
  trial.set_state(v1::Trial::QUEUED);
  trial.clear_discarded();
  trial.clear_duration();
  trial.clear_early_stop();
  trial.clear_end_time();
  trial.clear_metrics();
  trial.clear_objective();
  trial.clear_reason();
  trial.clear_step();
  const std::string plan_id = record.plan_id();
  record.Clear();
  record.set_plan_id(plan_id);
  record.set_forgotten_attempts(trial.attempts_size());
  *record.mutable_trial() = std::move(trial);
}

}  // namespace kriger
