#include "tuner/observations.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/proto_time.h"

namespace kriger::tuner {
namespace {

using search::Observation;

Observation::Outcome OutcomeOf(const TrialRecord& record) {
  switch (record.trial().state()) {
    case v1::Trial::SUCCEEDED:
      return Observation::Outcome::kScored;
    case v1::Trial::STOPPED:
      return Observation::Outcome::kStoppedEarly;
    case v1::Trial::FAILED:
      return record.blame() == TrialRecord::PARAMETERS ||
                     record.blame() == TrialRecord::CRASH
                 ? Observation::Outcome::kFailed
                 : Observation::Outcome::kUninformative;
    case v1::Trial::CANCELLED:
      return Observation::Outcome::kUninformative;
    default:
      return Observation::Outcome::kPending;
  }
}

// A trial that was interrupted may have waited, or resumed from a checkpoint.
std::optional<double> SecondsOf(const TrialRecord& record) {
  const v1::Trial& trial = record.trial();
  if (trial.has_duration()) {
    return absl::ToDoubleSeconds(ToDuration(trial.duration()));
  }
  if (!HasEnded(trial) || trial.origin() == v1::Trial::ADDED ||
      trial.attempts_size() != record.forgotten_attempts() + 1) {
    return std::nullopt;
  }
  const absl::Duration time =
      ToTime(trial.end_time()) - ToTime(trial.start_time());
  if (time <= absl::ZeroDuration()) return std::nullopt;
  return absl::ToDoubleSeconds(time);
}

}  // namespace

void ObserveEarlyStop(const Objective& objective, const v1::Trial& trial,
                      Observation& observation) {
  if (HasFinalValue(trial)) observation.outcome = Observation::Outcome::kScored;
  if (!trial.early_stop().has_forecast()) return;
  const v1::Forecast& forecast = trial.early_stop().forecast();
  observation.score = objective.Score(forecast.value());
  observation.optimistic_score = std::max(objective.Score(forecast.low()),
                                          objective.Score(forecast.high()));
}

void ObserveMetrics(const Criteria& criteria, const MetricMap& metrics,
                    Observation& observation) {
  if (criteria.is_plain()) return;
  observation.other_scores = criteria.Scores(metrics);
  observation.other_scores.erase(observation.other_scores.begin());
  observation.limited_values = criteria.LimitedValues(metrics);
  for (auto* values :
       {&observation.other_scores, &observation.limited_values}) {
    std::ranges::replace_if(
        *values, [](double value) { return std::isinf(value); }, NAN);
  }
}

Observation ObservationOf(const LiveStudy& study, int64_t id) {
  const LiveTrial& live = study.trial(id);
  const v1::Trial& trial = live.record.trial();
  Observation observation{.trial_id = id,
                          .point = live.point,
                          .outcome = OutcomeOf(live.record),
                          .score = study.objective().Score(trial.objective()),
                          .end_order = live.record.end_order(),
                          .seconds = SecondsOf(live.record)};
  if (trial.state() == v1::Trial::STOPPED) {
    ObserveEarlyStop(study.objective(), trial, observation);
  }
  ObserveMetrics(study.criteria(), trial.metrics(), observation);
  return observation;
}

}  // namespace kriger::tuner
