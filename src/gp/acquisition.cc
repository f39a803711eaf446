#include "gp/acquisition.h"

#include <cmath>
#include <numbers>

namespace kriger::gp {
namespace {

// From here down, the series below is exact to 1e-9, and so is the direct
// formula from here up, although its two terms nearly cancel.
constexpr double kTail = -20;

constexpr double kDensityAtZero =
    std::numbers::inv_sqrtpi / std::numbers::sqrt2;

}  // namespace

// The expectation is sigma h(z), where z = mean / sigma and
// h = phi(z) + z Phi(z). By the mean its derivative is Phi, by sigma phi.
LogImprovement LogExpectedGain(double mean, double variance) {
  const double sigma = std::sqrt(variance);
  const double z = mean / sigma;
  // In the tail these three are in units of phi, whose logarithm is `log_unit`.
  double density = 1;
  double probability = 0;
  double h = 0;
  double log_unit = 0;
  if (z > kTail) {
    density = kDensityAtZero * std::exp(-z * z / 2);
    probability = std::erfc(-z / std::numbers::sqrt2) / 2;
    h = density + z * probability;
  } else {
    // The asymptotic series of Mills's ratio, Phi / phi.
    const double t = 1 / (z * z);
    h = t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t * (1 - 9 * t))));
    probability = (h - 1) / z;
    log_unit = std::log(kDensityAtZero) - z * z / 2;
  }
  return {.value = log_unit + std::log(sigma * h),
          .by_mean = probability / (sigma * h),
          .by_variance = density / (2 * variance * h)};
}

void LogExpectedImprovement::Score(std::span<const double> points,
                                   std::span<double> scores) {
  variances_.resize(scores.size());
  model_.Predict(points, scores, variances_);
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i] = LogExpectedGain(scores[i] - best_, variances_[i]).value;
  }
}

double LogExpectedImprovement::ScoreWithGradient(std::span<const double> point,
                                                 std::span<double> gradient) {
  model_.PredictWithGradient(point, prediction_);
  const LogImprovement gain =
      LogExpectedGain(prediction_.mean - best_, prediction_.variance);
  for (size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] = gain.by_mean * prediction_.mean_gradient[i] +
                  gain.by_variance * prediction_.variance_gradient[i];
  }
  return gain.value;
}

}  // namespace kriger::gp
