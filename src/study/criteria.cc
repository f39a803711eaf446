#include "study/criteria.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/numbers.h"

namespace kriger {
namespace {

double ValueOf(const MetricMap& values, const std::string& metric) {
  const auto found = values.find(metric);
  return found == values.end() ? NAN : found->second;
}

// The bound that `value` passes, or NaN.
double PassedBound(const v1::MetricConstraint& limit, double value) {
  if (limit.has_max_value() && value > limit.max_value()) {
    return limit.max_value();
  }
  return limit.has_min_value() && value < limit.min_value() ? limit.min_value()
                                                            : NAN;
}

}  // namespace

Criteria::Criteria(const v1::HyperparameterSpec& spec)
    : objectives_{Objective(spec)},
      limits_(spec.metric_constraints().begin(),
              spec.metric_constraints().end()) {
  for (int index = 1; index < spec.metrics_size(); ++index) {
    v1::HyperparameterSpec single;
    single.set_hyperparameter_metric_tag(spec.metrics(index).metric_id());
    single.set_goal(spec.metrics(index).goal());
    objectives_.emplace_back(single);
  }
  for (const Objective& objective : objectives_) {
    if (objective.exists()) metrics_.push_back(objective.metric());
  }
  for (const v1::MetricConstraint& limit : limits_) {
    if (std::ranges::count(metrics_, limit.metric_id()) == 0) {
      metrics_.push_back(limit.metric_id());
    }
  }
}

std::vector<double> Criteria::Scores(const MetricMap& values) const {
  std::vector<double> scores;
  scores.reserve(objectives_.size());
  for (const Objective& objective : objectives_) {
    scores.push_back(objective.Score(ValueOf(values, objective.metric())));
  }
  return scores;
}

std::vector<double> Criteria::LimitedValues(const MetricMap& values) const {
  std::vector<double> limited;
  limited.reserve(limits_.size());
  for (const v1::MetricConstraint& limit : limits_) {
    limited.push_back(ValueOf(values, limit.metric_id()));
  }
  return limited;
}

std::vector<std::string> Criteria::Violations(const MetricMap& values,
                                              bool final) const {
  std::vector<std::string> violations;
  for (const v1::MetricConstraint& limit : limits_) {
    const std::string& metric = limit.metric_id();
    const double value = ValueOf(values, metric);
    if (!values.contains(metric)) {
      if (final) violations.push_back(metric + " was not reported");
    } else if (std::isnan(value)) {
      violations.push_back(metric + " is NaN");
    } else if (const double bound = PassedBound(limit, value);
               !std::isnan(bound)) {
      // Rounded, unless that would hide the difference.
      const std::string rounded = absl::StrCat(value);
      violations.push_back(absl::StrCat(
          metric, "=",
          rounded == absl::StrCat(bound) ? FormatNumber(value) : rounded,
          value > bound ? " is above " : " is below ", FormatNumber(bound)));
    }
  }
  return violations;
}

double Criteria::Excess(const MetricMap& values) const {
  double sum = 0;
  for (const v1::MetricConstraint& limit : limits_) {
    const double value = ValueOf(values, limit.metric_id());
    if (std::isnan(value)) return INFINITY;
    const double bound = PassedBound(limit, value);
    if (std::isnan(bound)) continue;
    sum += std::abs(value - bound) / (bound == 0 ? 1 : std::abs(bound));
  }
  return sum;
}

void Criteria::Assess(v1::Trial& trial) const {
  trial.clear_outcomes();
  trial.clear_violations();
  const bool is_final = trial.state() == v1::Trial::SUCCEEDED ||
                        trial.state() == v1::Trial::STOPPED;
  if (is_plain() || !(is_final || trial.state() == v1::Trial::RUNNING)) return;
  for (const std::string& metric : metrics_) {
    const double value = ValueOf(trial.metrics(), metric);
    if (std::isfinite(value)) (*trial.mutable_outcomes())[metric] = value;
  }
  for (std::string& violation : Violations(trial.metrics(), is_final)) {
    trial.add_violations(std::move(violation));
  }
}

bool Dominates(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(a, b, std::greater_equal()) &&
         !std::ranges::equal(a, b);
}

bool IsTimeAware(const v1::HyperparameterSpec& spec) {
  return spec.has_time_aware()
             ? spec.time_aware()
             : spec.study_stopping_config().has_max_duration();
}

}  // namespace kriger
