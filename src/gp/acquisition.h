// How much a trial at some point is worth.

#ifndef KRIGER_GP_ACQUISITION_H_
#define KRIGER_GP_ACQUISITION_H_

#include <span>
#include <vector>

#include "gp/model.h"

namespace kriger::gp {

// Higher is better. Scores are logarithms, so that those of several models,
// such as a chance of being feasible or a cost, combine by adding.
class Acquisition {
 public:
  virtual ~Acquisition() = default;

  // Scores many points, given row after row.
  virtual void Score(std::span<const double> points,
                     std::span<double> scores) = 0;
  virtual double ScoreWithGradient(std::span<const double> point,
                                   std::span<double> gradient) = 0;
};

struct LogImprovement {
  double value = 0;
  double by_mean = 0;
  double by_variance = 0;
};

// ln E[max(f, 0)] for f ~ N(mean, variance), and its derivatives. The
// expectation itself underflows 38 deviations below zero, leaving nothing to
// climb; its logarithm does not.
LogImprovement LogExpectedGain(double mean, double variance);

// The logarithm of the expected improvement on `best`.
class LogExpectedImprovement final : public Acquisition {
 public:
  explicit LogExpectedImprovement(Model& model) : model_(model) {}

  void set_best(double best) { best_ = best; }

  void Score(std::span<const double> points, std::span<double> scores) override;
  double ScoreWithGradient(std::span<const double> point,
                           std::span<double> gradient) override;

 private:
  Model& model_;
  double best_ = 0;
  std::vector<double> variances_;
  Prediction prediction_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_ACQUISITION_H_
