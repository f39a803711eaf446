#include "gp/acquisition.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kriger::gp {
namespace {

// From here down, the series below is exact to 1e-9, and so is the direct
// formula from here up, although its two terms nearly cancel.
constexpr double kTail = -20;

constexpr double kDensityAtZero =
    std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// phi(z), Phi(z) and h(z) = phi + z Phi, all divided by exp(log_unit).
struct Normal {
  double density;
  double probability;
  double h;
  double log_unit;
};

Normal NormalAt(double z) {
  if (z > kTail) {
    const double density = kDensityAtZero * std::exp(-z * z / 2);
    const double probability = std::erfc(-z / std::numbers::sqrt2) / 2;
    return {density, probability, density + z * probability, 0};
  }
  // The asymptotic series of Mills's ratio, Phi / phi.
  const double t = 1 / (z * z);
  const double h = t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t * (1 - 9 * t))));
  return {1, (h - 1) / z, h, std::log(kDensityAtZero) - z * z / 2};
}

}  // namespace

// The expectation is sigma h(z), where z = mean / sigma. By the mean its
// derivative is Phi, by sigma phi.
LogValue LogExpectedGain(double mean, double variance) {
  const double sigma = std::sqrt(variance);
  const auto [density, probability, h, log_unit] = NormalAt(mean / sigma);
  return {.value = log_unit + std::log(sigma * h),
          .by_mean = probability / (sigma * h),
          .by_variance = density / (2 * variance * h)};
}

LogValue LogChanceOfGain(double mean, double variance) {
  const double sigma = std::sqrt(variance);
  const Normal normal = NormalAt(mean / sigma);
  const double by_mean = normal.density / (sigma * normal.probability);
  return {.value = normal.log_unit + std::log(normal.probability),
          .by_mean = by_mean,
          .by_variance = -by_mean * mean / (2 * variance)};
}

// The difference of two tails, taken on the side where they are small.
LogValue LogChanceWithin(double low, double high, double mean,
                         double variance) {
  const bool from_below = mean < (low + high) / 2;
  const double near = from_below ? mean - low : high - mean;
  const double far = from_below ? mean - high : low - mean;
  LogValue chance = LogChanceOfGain(near, variance);
  if (std::isfinite(far)) {
    const LogValue beyond = LogChanceOfGain(far, variance);
    const double share = std::exp(beyond.value - chance.value);
    chance = {chance.value + std::log1p(-share),
              (chance.by_mean - share * beyond.by_mean) / (1 - share),
              (chance.by_variance - share * beyond.by_variance) / (1 - share)};
  }
  if (!from_below) chance.by_mean = -chance.by_mean;
  return chance;
}

LogValue PosteriorScore::Evaluate(double mean, double variance) const {
  return settings_.function(
      mean - settings_.threshold,
      variance * settings_.variance_factor + settings_.added_variance);
}

void PosteriorScore::Score(std::span<const double> points,
                           std::span<double> scores) {
  variances_.resize(scores.size());
  posterior_.Predict(points, scores, variances_);
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i] = Evaluate(scores[i], variances_[i]).value;
  }
}

double PosteriorScore::ScoreWithGradient(std::span<const double> point,
                                         std::span<double> gradient) {
  posterior_.PredictWithGradient(point, prediction_);
  const LogValue score = Evaluate(prediction_.mean, prediction_.variance);
  for (size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] = score.by_mean * prediction_.mean_gradient[i] +
                  score.by_variance * settings_.variance_factor *
                      prediction_.variance_gradient[i];
  }
  return score.value;
}

void WeightedSum::Score(std::span<const double> points,
                        std::span<double> scores) {
  std::ranges::fill(scores, 0.0);
  part_.resize(scores.size());
  for (const auto& [weight, term] : terms_) {
    term->Score(points, part_);
    for (size_t i = 0; i < scores.size(); ++i) scores[i] += weight * part_[i];
  }
}

double WeightedSum::ScoreWithGradient(std::span<const double> point,
                                      std::span<double> gradient) {
  std::ranges::fill(gradient, 0.0);
  part_.resize(gradient.size());
  double score = 0;
  for (const auto& [weight, term] : terms_) {
    score += weight * term->ScoreWithGradient(point, part_);
    for (size_t i = 0; i < gradient.size(); ++i)
      gradient[i] += weight * part_[i];
  }
  return score;
}

}  // namespace kriger::gp
