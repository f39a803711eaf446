#include "gp/warp.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>

namespace kriger::gp {
namespace {

constexpr double kDivergedRatio = 1e6;
constexpr size_t kLeastSoundScores = 3;
constexpr double kKnee = 15;
// A failure's shortfall, as a multiple of the largest real one.
constexpr double kFailureFactor = 1.2;

std::vector<double> BestFirst(std::span<const double> scores) {
  std::vector<double> sorted;
  std::ranges::remove_copy_if(scores, std::back_inserter(sorted),
                              [](double score) { return std::isnan(score); });
  std::ranges::sort(sorted, std::greater());
  return sorted;
}

// Smooth at the knee, and doubly logarithmic beyond it.
double Compress(double shortfall) {
  if (shortfall <= kKnee) return shortfall;
  return kKnee * (1 + std::log1p(std::log(std::min(shortfall, kDivergedRatio) /
                                          kKnee)));
}

double Expand(double compressed) {
  if (compressed <= kKnee) return compressed;
  return std::min(kKnee * std::exp(std::expm1(compressed / kKnee - 1)),
                  kDivergedRatio);
}

// Returns the mean that it took off.
double Centre(std::span<double> values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) /
                      static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return mean;
}

double MeanProduct(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) /
         static_cast<double>(a.size());
}

}  // namespace

void FailDiverged(std::span<double> scores, double usual) {
  const std::vector<double> sorted = BestFirst(scores);
  double largest = std::fmax(std::abs(usual), 0);
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (i >= kLeastSoundScores && largest > 0 &&
        -sorted[i] > kDivergedRatio * largest) {
      std::ranges::replace_if(
          scores, [&](double score) { return score <= sorted[i]; }, NAN);
      return;
    }
    largest = std::max(largest, std::abs(sorted[i]));
  }
}

// Halving keeps the difference of any two doubles finite.
ShortfallScale::ShortfallScale(std::span<const double> scores, double usual) {
  const std::vector<double> sorted = BestFirst(scores);
  if (sorted.empty()) return;
  best_ = sorted.front();
  for (size_t i = (sorted.size() - 1) / 2; i < sorted.size() && half_unit_ == 0;
       ++i) {
    half_unit_ = best_ / 2 - sorted[i] / 2;
  }
  half_unit_ = std::fmax(half_unit_, best_ / 2 - usual / 2);
  failure_ = kFailureFactor * std::max(Of(sorted.back()), 1.0);
}

double ShortfallScale::Of(double score) const {
  if (std::isnan(score)) return failure_;
  if (half_unit_ == 0) return 0;
  return Compress(
      std::max((best_ / 2 - score / 2) / half_unit_, -kDivergedRatio));
}

bool ToShortfalls(std::span<double> scores) {
  ShortfallScale scale;
  return ToShortfalls(scores, scale);
}

bool ToShortfalls(std::span<double> scores, ShortfallScale& scale,
                  double usual) {
  scale = ShortfallScale(scores, usual);
  for (double& score : scores) score = scale.Of(score);
  return std::ranges::any_of(scores, [](double score) { return score > 0; });
}

// With t = -ln(1 + u / offset), dt / dln(offset) = u / (u + offset). Dividing
// by the deviation s moves every target, and adds -n ln s to the Jacobian.
void Warp(std::span<const double> shortfalls, double log_offset,
          Warped& warped) {
  const double offset = std::exp(log_offset);
  auto& [targets, log_jacobian, slopes, jacobian_slope, centre, deviation] =
      warped;
  targets.clear();
  slopes.clear();
  log_jacobian = 0;
  jacobian_slope = 0;
  for (const double shortfall : shortfalls) {
    targets.push_back(-std::log1p(shortfall / offset));
    slopes.push_back(shortfall / (shortfall + offset));
    log_jacobian += targets.back() - log_offset;
    jacobian_slope += slopes.back() - 1;
  }
  centre = Centre(targets);
  Centre(slopes);
  const double variance = MeanProduct(targets, targets);
  deviation = std::sqrt(variance);
  const double log_deviation_slope = MeanProduct(targets, slopes) / variance;
  for (size_t i = 0; i < targets.size(); ++i) {
    slopes[i] = (slopes[i] - targets[i] * log_deviation_slope) / deviation;
    targets[i] /= deviation;
  }
  const auto n = static_cast<double>(targets.size());
  log_jacobian -= n * std::log(deviation);
  jacobian_slope -= n * log_deviation_slope;
}

TargetScale::TargetScale(const ShortfallScale& shortfalls, double log_offset,
                         const Warped& warped)
    : shortfalls_(shortfalls),
      offset_(std::exp(log_offset)),
      centre_(warped.centre),
      deviation_(warped.deviation) {}

double TargetScale::TargetOf(double score) const {
  return std::isinf(score) ? score : TargetOfShortfall(shortfalls_.Of(score));
}

double TargetScale::TargetOfMerit(double merit) const {
  return TargetOfShortfall(Compress(-merit));
}

double TargetScale::TargetOfShortfall(double shortfall) const {
  const double ratio = shortfall / offset_;
  return (-(ratio < 0 ? ratio : std::log1p(ratio)) - centre_) / deviation_;
}

double TargetScale::MeritOf(double target) const {
  const double logarithm = -(target * deviation_ + centre_);
  return -Expand(offset_ * (logarithm < 0 ? logarithm : std::expm1(logarithm)));
}

double TargetScale::TypicalSlope() const {
  return shortfalls_.unit() * offset_ * std::exp(-centre_) * deviation_;
}

}  // namespace kriger::gp
