#include "study/repeats.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kriger {
namespace {

constexpr double kConfidence = 0.95;

// P(|T| < sqrt(freedom) tan(angle)): a finite series for whole degrees of
// freedom (Abramowitz and Stegun, 26.7.3 and 26.7.4).
double CentralProbability(double angle, int freedom) {
  const double cosine = std::cos(angle);
  const bool is_odd = freedom % 2 == 1;
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (int power = is_odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  const double series = std::sin(angle) * sum;
  return is_odd ? 2 / std::numbers::pi * (angle + series) : series;
}

double StudentQuantile(int freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (CentralProbability(middle, freedom) < kConfidence ? low : high) = middle;
  }
  return std::sqrt(freedom) * std::tan(low);
}

struct Moments {
  double mean = 0;
  double variance_of_mean = 0;
  double freedom = 0;
};

// Welford's recurrence, in which equal values have exactly their own mean.
Moments MomentsOf(std::span<const double> values) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const double value : values) {
    const double gap = value - mean;
    mean += gap / ++count;
    squares += gap * (value - mean);
  }
  return {mean, count > 1 ? squares / (count - 1) / count : 0, count - 1};
}

v1::Estimate EstimateOf(const Moments& moments) {
  v1::Estimate estimate;
  estimate.set_value(moments.mean);
  if (!(moments.freedom >= 1)) return estimate;
  // Rounding the degrees down errs on the wide side.
  const double reach = StudentQuantile(static_cast<int>(moments.freedom)) *
                       std::sqrt(moments.variance_of_mean);
  estimate.set_low(moments.mean - reach);
  estimate.set_high(moments.mean + reach);
  return estimate;
}

}  // namespace

v1::Estimate MeanOf(std::span<const double> values) {
  return EstimateOf(MomentsOf(values));
}

v1::Estimate DifferenceOf(std::span<const double> a,
                          std::span<const double> b) {
  const Moments first = MomentsOf(a);
  const Moments second = MomentsOf(b);
  const double variance = first.variance_of_mean + second.variance_of_mean;
  const double share = variance > 0 && std::isfinite(variance)
                           ? first.variance_of_mean / variance
                           : 1;
  const double freedom = 1 / (share * share / first.freedom +
                              (1 - share) * (1 - share) / second.freedom);
  return EstimateOf(
      {first.mean - second.mean, variance, std::max(freedom + 1e-9, 1.0)});
}

}  // namespace kriger
