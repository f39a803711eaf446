#include "gp/hypervolume.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace kriger::gp {
namespace {

// Beyond this many deviations the normal distribution is taken to be spent.
constexpr double kNegligibleTail = 5;
constexpr double kTailPower = 8;

constexpr double kLeastVolume = std::numeric_limits<double>::min();

// h(z) = E[max(z + N(0, 1), 0)], and its derivative.
struct Excess {
  double value;
  double slope;
};

Excess NormalExcess(double z) {
  const double probability = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density =
      std::numbers::inv_sqrtpi / std::numbers::sqrt2 * std::exp(-z * z / 2);
  return {density + z * probability, probability};
}

// The lower tail goes on as a power, with the same value and slope where they
// meet. That is cheap and does not underflow, so there is always a way up.
Excess ExcessAt(double z) {
  static const Excess kAtTail = NormalExcess(-kNegligibleTail);
  if (z > kNegligibleTail) return {z, 1};
  if (z > -kNegligibleTail) return NormalExcess(z);
  const double rate = kAtTail.slope / kAtTail.value;
  const double base = 1 / (1 + rate * (-kNegligibleTail - z) / kTailPower);
  const double fourth = (base * base) * (base * base);
  const double value = kAtTail.value * fourth * fourth;
  return {value, value * rate * base};
}

}  // namespace

void HypervolumeGain::Configure(std::vector<Axis> axes,
                                std::span<const Box> boxes,
                                double variance_factor) {
  axes_ = std::move(axes);
  variance_factor_ = variance_factor;
  starts_ = {0};
  for (const Axis& axis : axes_) {
    starts_.push_back(starts_.back() + axis.targets.size() + 1);
  }
  gains_.assign(starts_.back(), {});
  predictions_.resize(axes_.size());
  sides_.clear();
  for (const Box& box : boxes) {
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      sides_.push_back(
          {starts_[axis] + box.low[axis], starts_[axis] + box.high[axis]});
    }
  }
}

// From the top down, so that the smallest terms are added first.
void HypervolumeGain::FillGains(size_t axis, double mean, double variance) {
  const auto& [posterior, targets, slopes] = axes_[axis];
  const double deviation = std::sqrt(variance * variance_factor_);
  Gain above;
  Gain sum;
  for (size_t level = targets.size(); level-- > 0;) {
    const double z = (mean - targets[level]) / deviation;
    const auto [value, slope] = ExcessAt(z);
    const Gain here = {deviation * value, slope, value - z * slope};
    sum.value += slopes[level] * std::max(here.value - above.value, 0.0);
    sum.by_mean += slopes[level] * (here.by_mean - above.by_mean);
    sum.by_deviation +=
        slopes[level] * (here.by_deviation - above.by_deviation);
    gains_[starts_[axis] + level] = sum;
    above = here;
  }
}

void HypervolumeGain::Score(std::span<const double> points,
                            std::span<double> scores) {
  const size_t count = scores.size();
  means_.resize(count * axes_.size());
  variances_.resize(means_.size());
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    axes_[axis].posterior->Predict(
        points, std::span(means_).subspan(axis * count, count),
        std::span(variances_).subspan(axis * count, count));
  }
  for (size_t i = 0; i < count; ++i) {
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      FillGains(axis, means_[axis * count + i], variances_[axis * count + i]);
    }
    double volume = kLeastVolume;
    for (size_t side = 0; side < sides_.size();) {
      double product = 1;
      for (size_t axis = 0; axis < axes_.size(); ++axis) {
        product *= LengthOf(side++);
      }
      volume += product;
    }
    scores[i] = std::log(volume);
  }
}

double HypervolumeGain::ScoreWithGradient(std::span<const double> point,
                                          std::span<double> gradient) {
  const size_t count = axes_.size();
  for (size_t axis = 0; axis < count; ++axis) {
    axes_[axis].posterior->PredictWithGradient(point, predictions_[axis]);
    FillGains(axis, predictions_[axis].mean, predictions_[axis].variance);
  }
  std::ranges::fill(gradient, 0.0);
  double volume = 0;
  for (size_t axis = 0; axis < count; ++axis) {
    Gain sum = {.value = kLeastVolume};
    for (size_t first = 0; first < sides_.size(); first += count) {
      double others = 1;
      for (size_t other = 0; other < count; ++other) {
        if (other != axis) others *= LengthOf(first + other);
      }
      const Gain& low = gains_[sides_[first + axis].low];
      const Gain& high = gains_[sides_[first + axis].high];
      sum.value += others * (low.value - high.value);
      sum.by_mean += others * (low.by_mean - high.by_mean);
      sum.by_deviation += others * (low.by_deviation - high.by_deviation);
    }
    volume = sum.value;
    const Prediction& at = predictions_[axis];
    const double by_variance =
        sum.by_deviation * std::sqrt(variance_factor_ / at.variance) / 2;
    for (size_t i = 0; i < gradient.size(); ++i) {
      gradient[i] += (sum.by_mean * at.mean_gradient[i] +
                      by_variance * at.variance_gradient[i]) /
                     volume;
    }
  }
  return std::log(volume);
}

}  // namespace kriger::gp
