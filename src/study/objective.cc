#include "study/objective.h"

#include <cmath>
#include <tuple>

namespace kriger {

bool HasFinalValue(const v1::Trial& trial) {
  // A diverged trial is STOPPED, not FAILED, when its best value counts.
  const v1::StoppingDecision::Outcome outcome = trial.early_stop().outcome();
  return trial.state() == v1::Trial::SUCCEEDED ||
         (trial.state() == v1::Trial::STOPPED &&
          (outcome == v1::StoppingDecision::PLATEAU ||
           outcome == v1::StoppingDecision::DIVERGED));
}

Objective::Objective(const v1::HyperparameterSpec& spec)
    : metric_(spec.hyperparameter_metric_tag()),
      minimize_(spec.goal() == v1::HyperparameterSpec::MINIMIZE),
      best_counts_(spec.measurement_selection_type() ==
                   v1::HyperparameterSpec::BEST_MEASUREMENT) {}

std::optional<Series::Sample> Objective::Best(const Series& series) const {
  return minimize_ ? series.Lowest() : series.Highest();
}

std::optional<Series::Sample> Objective::Select(
    const Measurements& measurements) const {
  const Series* series = measurements.Find(metric_);
  if (series == nullptr) return std::nullopt;
  return best_counts_ ? Best(*series).value_or(series->last()) : series->last();
}

void Objective::Fill(const Measurements& measurements, v1::Trial& trial) const {
  trial.clear_objective();
  trial.clear_step();
  trial.clear_metrics();
  const std::optional<Series::Sample> selected = Select(measurements);
  if (selected) {
    trial.set_step(measurements.Find(metric_)->last().step);
    if (std::isfinite(selected->value)) trial.set_objective(selected->value);
  }
  for (const std::string& name : measurements.Names()) {
    const Series& series = *measurements.Find(name);
    // The other metrics describe the same model as the objective does.
    const std::optional<double> beside_best =
        best_counts_ && selected ? series.ValueAt(selected->step)
                                 : std::nullopt;
    (*trial.mutable_metrics())[name] =
        beside_best.value_or(series.last().value);
  }
}

bool Objective::CanWin(const v1::Trial& trial) const {
  return !trial.discarded() && (trial.has_objective() || !exists()) &&
         trial.origin() != v1::Trial::CONFIRMATION &&
         trial.violations().empty() &&
         (trial.state() == v1::Trial::SUCCEEDED ||
          trial.state() == v1::Trial::STOPPED);
}

bool Objective::Beats(const v1::Trial& a, const v1::Trial& b) const {
  const auto standing = [this](const v1::Trial& trial) {
    // With nothing to compare, the newest run is the one that is wanted.
    return std::tuple(HasFinalValue(trial), Score(trial.objective()),
                      exists() ? -trial.id() : trial.id());
  };
  return standing(a) > standing(b);
}

}  // namespace kriger
