// A Gaussian process for some of a sample's rows.

#ifndef KRIGER_INSIGHT_METRIC_MODEL_H_
#define KRIGER_INSIGHT_METRIC_MODEL_H_

#include <memory>
#include <span>
#include <vector>

#include "gp/backend.h"
#include "gp/fit.h"
#include "insight/hypothesis.h"
#include "insight/sample.h"

namespace kriger::insight {

// What is believed of the noise-free metric at a point. It is normal on the
// scale of the process's targets, where higher is better.
struct Posterior {
  double mean = 0;
  double deviation = 0;
};

// Not thread-safe. The sample must outlive it.
class MetricModel {
 public:
  // The values of `rows` differ. The hyperparameters are fitted to the first
  // kMostFitted of them, from `start` if that is given.
  MetricModel(const Sample& sample, std::vector<int> rows, Scope scope,
              const gp::Backend& backend,
              const gp::Hyperparameters& start = {});

  static constexpr size_t kMostFitted = 200;

  const Sample& sample() const { return *sample_; }
  const std::vector<int>& rows() const { return rows_; }
  Scope scope() const { return scope_; }
  const gp::Hyperparameters& hyperparameters() const {
    return fit_.hyperparameters;
  }

  // The logarithm of how much better it explains the results than a rival does.
  double EvidenceAgainst(Hypothesis rival) const;

  // The noise that all results share, on the scale of the targets.
  double NoiseDeviation() const;

  std::vector<Posterior> Predict(std::span<const Units> points);
  // The median shortfall at each point.
  std::vector<double> Shortfalls(std::span<const Units> points);
  // The shortfall that a target stands for, at most a little past the worst.
  double ShortfallOf(double target) const;
  // The same as a value of the metric.
  double ValueOf(double target) const {
    return sample_->scale().Value(ShortfallOf(target));
  }

  // For each of rows(): the median shortfall there, and the same as predicted
  // from the other rows alone.
  const std::vector<double>& fitted() const { return fitted_; }
  const std::vector<double>& held_out() const { return held_out_; }

  // The row that can win with the least fitted shortfall, or -1. With a
  // `parameter`, only rows in which that is active count.
  int BestRow(int parameter = -1) const;
  double FittedAt(int row) const;

 private:
  gp::Dataset DataOf(std::span<const int> rows) const;
  std::span<const int> FittedRows() const;
  void Condition();

  const Sample* sample_;
  std::vector<int> rows_;
  Scope scope_;
  gp::Backend backend_;
  std::unique_ptr<gp::Model> process_;
  Fit fit_;
  // A target t stands for the shortfall offset (exp(zero - rate t) - 1).
  double offset_ = 1;
  double zero_ = 0;
  double rate_ = 1;
  double worst_ = 0;
  std::vector<double> fitted_;
  std::vector<double> held_out_;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_METRIC_MODEL_H_
