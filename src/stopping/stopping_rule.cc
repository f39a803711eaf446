// What all rules share: when a trial is stopped whatever the others do, and
// when it is spared whatever they do.

#include "stopping/stopping_rule.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "stopping/comparison.h"
#include "stopping/forecaster.h"
#include "stopping/patience.h"
#include "study/life_cycle.h"
#include "study/objective.h"

namespace kriger::stopping {
namespace {

using Decision = v1::StoppingDecision;

// In a longer curve, the state of its last step makes no difference.
constexpr size_t kMaxReportsWithOpenStep = 64;

const Comparison* ComparisonOf(v1::EarlyStoppingSpec::Rule rule) {
  switch (rule) {
    case v1::EarlyStoppingSpec::MEDIAN:
      return &kMedianRule;
    case v1::EarlyStoppingSpec::ASHA:
      return &kHalvingRule;
    case v1::EarlyStoppingSpec::PATIENCE:
      return nullptr;
    default:
      return &kForecastRule;
  }
}

Decision Decide(Decision::Outcome outcome, const Series& curve,
                std::string reason) {
  Decision decision;
  decision.set_outcome(outcome);
  decision.set_step(curve.last().step);
  decision.set_value(curve.last().value);
  decision.set_reason(std::move(reason));
  return decision;
}

class Rule final : public StoppingRule {
 public:
  explicit Rule(const v1::HyperparameterSpec& spec)
      : spec_(spec),
        objective_(spec),
        comparison_(ComparisonOf(spec.early_stopping().rule())),
        forecaster_(history_, spec) {}

  void Learn(EndedTrial trial) override {
    history_.Add(std::move(trial));
    forecaster_.NoteNewTrial();
  }

  std::optional<Decision> Judge(const RunningTrial& trial) override {
    const Series& curve = trial.curve;
    if (!std::isfinite(curve.last().value)) {
      return Decide(Decision::DIVERGED, curve,
                    DivergenceReason(objective_, curve.last()));
    }
    RunningTrial news = trial;
    news.new_reports = static_cast<int64_t>(curve.GainedBy(trial.new_reports));
    if (news.new_reports == 0) return std::nullopt;
    if (!HasOpenStep(trial)) return JudgeClosed(news, trial);
    Series closed = curve;
    closed.EraseFrom(curve.last().step);
    if (closed.empty() || !std::isfinite(closed.last().value)) {
      return std::nullopt;
    }
    return JudgeClosed(
        {closed, news.new_reports, trial.running_time, trial.others}, trial);
  }

 private:
  // Where trials report several values for a step, only the last of them
  // compares with the others', and only a higher step shows which that was.
  bool HasOpenStep(const RunningTrial& trial) const {
    if (trial.curve.samples().size() > kMaxReportsWithOpenStep) return false;
    if (trial.curve.IsOftenRevised()) return true;
    if (history_.usual() != nullptr) return history_.usual()->is_often_revised;
    // Listing the others is costly, and a longer curve shows its own habit.
    return trial.curve.samples().size() <= 2 &&
           std::ranges::any_of(trial.others(), &Series::IsOftenRevised);
  }

  // `trial` is `whole` without any open step, and counts new samples alone.
  std::optional<Decision> JudgeClosed(RunningTrial trial,
                                      const RunningTrial& whole) {
    const Series& curve = trial.curve;
    const v1::EarlyStoppingSpec& settings = spec_.early_stopping();
    const absl::Duration least_time = ToDuration(settings.min_duration());
    // Step 0 is often an untrained model, whose value says nothing.
    if (trial.running_time < least_time ||
        curve.last().step < std::max<int64_t>(settings.min_steps(), 1)) {
      return std::nullopt;
    }
    if (auto plateau = FindPlateau(settings, objective_, curve);
        plateau && !history_.HasFinishedAt(EndOf(whole.curve).step)) {
      return Decide(Decision::PLATEAU, curve, *std::move(plateau));
    }
    // A look that fell due before minDuration is made up for just after it.
    const int64_t reports = std::ssize(curve.samples());
    const int64_t earlier =
        std::max<int64_t>(reports - trial.new_reports - 1, 0);
    if (trial.running_time / reports * earlier < least_time) {
      trial.new_reports = reports;
    }
    const Evidence evidence = {spec_, objective_, history_, forecaster_, trial};
    if (comparison_ == nullptr || !comparison_->is_due(evidence)) {
      return std::nullopt;
    }
    return Compare(evidence, Progress(whole));
  }

  std::optional<Decision> Compare(const Evidence& evidence,
                                  std::optional<double> progress) {
    const Series& curve = evidence.trial.curve;
    if (!progress) {
      return Decide(
          Decision::CONTINUE, curve,
          "no other trial has gone further yet, so this may be its last step");
    }
    if (*progress < kLeastComparedProgress) return std::nullopt;
    if (*progress >= 1) {
      return Decide(Decision::CONTINUE, curve,
                    "it has come as far as trials usually do");
    }
    Finding finding = comparison_->compare(evidence, *progress);
    if (finding.is_hopeless && !finding.prediction) {
      finding.prediction = forecaster_.Predict(SketchOf(curve, objective_));
    }
    Decision decision =
        Decide(finding.is_hopeless ? Decision::HOPELESS : Decision::CONTINUE,
               curve, std::move(finding.reason));
    if (const std::optional<Prediction>& prediction = finding.prediction) {
      const auto [low, high] =
          std::minmax({objective_.Value(prediction->pessimistic),
                       objective_.Value(prediction->optimistic)});
      v1::Forecast& forecast = *decision.mutable_forecast();
      forecast.set_value(objective_.Value(prediction->score));
      forecast.set_low(low);
      forecast.set_high(high);
    }
    return decision;
  }

  // The share of the usual trial that this one has done. While none has ended,
  // a running one that is further on gives an upper bound.
  std::optional<double> Progress(const RunningTrial& trial) const {
    const Place here = EndOf(trial.curve);
    // Either measure may be the one at which the script ends.
    const auto share_of = [&](const Place& end) {
      const double by_reports = here.reports / end.reports;
      return history_.axis() == &Place::reports
                 ? by_reports
                 : std::max(by_reports, here.step / std::max(end.step, 1.0));
    };
    if (history_.usual() != nullptr) return share_of(history_.usual()->end());
    double least = 1;
    for (const Series* other : trial.others()) {
      least = std::min(least, share_of(EndOf(*other)));
    }
    return least < 1 ? std::optional(least) : std::nullopt;
  }

  const v1::HyperparameterSpec spec_;
  const Objective objective_;
  const Comparison* const comparison_;
  History history_;
  Forecaster forecaster_;
};

}  // namespace

std::unique_ptr<StoppingRule> MakeStoppingRule(
    const v1::HyperparameterSpec& spec) {
  if (!spec.enable_trial_early_stopping() || !Objective(spec).exists()) {
    return nullptr;
  }
  return std::make_unique<Rule>(spec);
}

}  // namespace kriger::stopping
