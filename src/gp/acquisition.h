// How much a trial at some point is worth.

#ifndef KRIGER_GP_ACQUISITION_H_
#define KRIGER_GP_ACQUISITION_H_

#include <functional>
#include <span>
#include <vector>

#include "gp/model.h"
#include "gp/posterior.h"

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

// A logarithm that depends on a normal distribution, and its derivatives.
struct LogValue {
  double value = 0;
  double by_mean = 0;
  double by_variance = 0;
};

// ln E[max(f, 0)] and ln P(f > 0) for f ~ N(mean, variance). Both underflow 38
// deviations below zero, leaving nothing to climb; their logarithms do not.
LogValue LogExpectedGain(double mean, double variance);
LogValue LogChanceOfGain(double mean, double variance);
// ln P(low < f < high). One of the two may be infinite.
LogValue LogChanceWithin(double low, double high, double mean, double variance);

// A function of a model's posterior at the point.
class PosteriorScore final : public Acquisition {
 public:
  struct Settings {
    std::function<LogValue(double mean, double variance)> function =
        LogExpectedGain;
    // The function gets the mean less this threshold,
    double threshold = 0;
    // and the variance times this factor, plus this constant.
    double variance_factor = 1;
    double added_variance = 0;
  };

  explicit PosteriorScore(Posterior& posterior) : posterior_(posterior) {}

  void Configure(const Settings& settings) { settings_ = settings; }

  void Score(std::span<const double> points, std::span<double> scores) override;
  double ScoreWithGradient(std::span<const double> point,
                           std::span<double> gradient) override;

 private:
  LogValue Evaluate(double mean, double variance) const;

  Posterior& posterior_;
  Settings settings_;
  std::vector<double> variances_;
  Prediction prediction_;
};

// A weighted sum of others, which must outlive it.
class WeightedSum final : public Acquisition {
 public:
  void Clear() { terms_.clear(); }
  void Add(double weight, Acquisition& term) {
    terms_.push_back({weight, &term});
  }

  void Score(std::span<const double> points, std::span<double> scores) override;
  double ScoreWithGradient(std::span<const double> point,
                           std::span<double> gradient) override;

 private:
  struct Term {
    double weight;
    Acquisition* acquisition;
  };

  std::vector<Term> terms_;
  std::vector<double> part_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_ACQUISITION_H_
