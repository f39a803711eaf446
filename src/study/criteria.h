#ifndef KRIGER_STUDY_CRITERIA_H_
#define KRIGER_STUDY_CRITERIA_H_

#include <span>
#include <string>
#include <vector>

#include "google/protobuf/map.h"
#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "study/objective.h"

namespace kriger {

using MetricMap = google::protobuf::Map<std::string, double>;

// All that a study asks of a trial: its objectives, and the limits on metrics.
class Criteria {
 public:
  // `spec` is normalized.
  explicit Criteria(const v1::HyperparameterSpec& spec);

  // Never empty, though the one objective may not exist.
  const std::vector<Objective>& objectives() const { return objectives_; }
  const std::vector<v1::MetricConstraint>& limits() const { return limits_; }
  bool has_trade_off() const { return objectives_.size() > 1; }
  // Whether the first objective is all there is.
  bool is_plain() const { return !has_trade_off() && limits_.empty(); }

  // The metrics of the objectives and then of the limits, each once.
  const std::vector<std::string>& metrics() const { return metrics_; }

  // In order, and NaN for a metric that is missing.
  std::vector<double> Scores(const MetricMap& values) const;
  std::vector<double> LimitedValues(const MetricMap& values) const;

  // In words. A missing value breaks its limit only if they are `final`.
  std::vector<std::string> Violations(const MetricMap& values,
                                      bool final) const;
  // 0 if feasible. Otherwise the sum of the excesses, each over its limit.
  double Excess(const MetricMap& values) const;

  // Sets the trial's outcomes and violations from its state and metrics.
  void Assess(v1::Trial& trial) const;

 private:
  std::vector<Objective> objectives_;
  std::vector<v1::MetricConstraint> limits_;
  std::vector<std::string> metrics_;
};

// Whether `a` is nowhere lower than `b`, and somewhere higher.
bool Dominates(std::span<const double> a, std::span<const double> b);

// Whether the search weighs what trials cost.
bool IsTimeAware(const v1::HyperparameterSpec& spec);

}  // namespace kriger

#endif  // KRIGER_STUDY_CRITERIA_H_
