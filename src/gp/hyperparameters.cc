#include "gp/hyperparameters.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kriger::gp {
namespace {

// Distances grow with sqrt(d). Lengthscales that did not would leave every
// pair of inputs unrelated, and the likelihood flat.
constexpr double kLengthscalePerRoot = 0.22;
// A mismatch is 1, three times the usual difference of two numbers.
constexpr double kCategoryFactor = 3;
constexpr double kLengthscaleDeviation = 0.75;

// The deviation of a shift that all the lengthscales' logarithms share, in
// units of their own. It lets a few results say that the whole function is
// smooth.
constexpr double kSharedDeviation = 0.5;

// A lengthscale is at most this many times the typical one. A longer one would
// declare its parameter idle, which no later trial would then test.
constexpr double kLongest = 15;

// Most ranges need no bend, and a few a strong one, such as a learning rate
// without its log scale. So a bend's prior is Laplace's, rounded over this
// width.
constexpr double kBendRounding = 0.5;

// The sum of the trends' weights. It is vague, so that a few results can make a
// trend count in full or not at all.
constexpr double kTrendsWeight = 1;
constexpr double kTrendsWeightDeviation = 1.2;

// What a good trend leaves is where two studies differ: local, large beside the
// best trials, and worst where the results are bad. These move the logarithms.
constexpr double kLengthscaleAfterTrend = -0.3;
constexpr std::pair<Other, double> kOthersAfterTrend[] = {
    {kLogVariance, 1.5}, {kLogOffset, 0.7}, {kLogOutlierNoise, 1}};

}  // namespace

Kernel KernelOf(const Layout& layout, std::span<const double> hyperparameters) {
  Kernel kernel{.numeric_columns = layout.numeric_columns,
                .variance = std::exp(OtherOf(hyperparameters, kLogVariance)),
                .additive_variance =
                    std::exp(OtherOf(hyperparameters, kLogAdditiveVariance))};
  kernel.lengthscales.reserve(layout.columns());
  for (const int index : layout.lengthscale_of) {
    kernel.lengthscales.push_back(std::exp(hyperparameters[index]));
  }
  kernel.bends.reserve(layout.plain_columns);
  for (const double log_bend :
       hyperparameters.subspan(layout.lengthscales, layout.plain_columns)) {
    kernel.bends.push_back(std::exp(log_bend));
  }
  if (!layout.siblings.empty()) {
    kernel.siblings = layout.siblings;
    kernel.sibling_variance = std::exp(hyperparameters[layout.SiblingIndex()]);
  }
  return kernel;
}

Bowl BowlOf(const Layout& layout, std::span<const double> hyperparameters) {
  return {layout.plain_columns, OtherOf(hyperparameters, kBowlDepth)};
}

// The bend's denominator is kept at half of what it is at the nearer bound.
void LimitBends(const Layout& layout, std::span<const double> inputs,
                Hyperparameters& hyperparameters) {
  for (size_t row = 0; row < inputs.size(); row += layout.columns()) {
    for (int column = 0; column < layout.plain_columns; ++column) {
      const double x = inputs[row + column];
      double& bend = hyperparameters[layout.lengthscales + column];
      if (x < 0) bend = std::min(bend, std::log1p(-0.5 / x));
      if (x > 1) bend = std::max(bend, -std::log1p(0.5 / (x - 1)));
    }
  }
}

Prior::Prior(const Layout& layout)
    : lengthscales_(layout.lengthscales),
      bends_(layout.plain_columns),
      trends_start_(layout.TrendStart(0)),
      mode_(layout.TrendStart(layout.trends) + kOtherCount),
      deviations_(mode_),
      lower_(mode_),
      upper_(mode_) {
  for (int column = 0; column < layout.columns(); ++column) {
    const double typical =
        kLengthscalePerRoot * std::sqrt(lengthscales_) *
        (column < layout.numeric_columns ? 1 : kCategoryFactor);
    Set(layout.lengthscale_of[column], std::log(typical), kLengthscaleDeviation,
        std::log(0.01), std::log(kLongest * typical));
  }
  for (int bend = 0; bend < bends_; ++bend)
    Set(lengthscales_ + bend, 0, 0.4, -3, 3);
  if (!layout.siblings.empty()) {
    Set(layout.SiblingIndex(), -2, 2, std::log(1e-4), std::log(1e2));
  }
  for (int trend = 0; trend < layout.trends; ++trend) {
    const int start = layout.TrendStart(trend);
    Set(start + kTrendWeight, kTrendsWeight / layout.trends,
        kTrendsWeightDeviation / std::sqrt(layout.trends), 0, 3);
    Set(start + kTrendCurve, 0, 1, -3, 3);
    for (int column = 0; column < layout.plain_columns; ++column)
      Set(start + kTrendShifts + column, 0, 1, -5, 5);
  }
  const size_t others = mode_.size() - kOtherCount;
  Set(others + kLogVariance, 0, 1.25, std::log(1e-3), std::log(1e3));
  Set(others + kLogAdditiveVariance, 0.3, 1.5, std::log(1e-3), std::log(1e2));
  Set(others + kLogOffset, 1, 1.5, -5, 5);
  Set(others + kBowlDepth, 0, 0.6, 0, 20);
  Set(others + kLogOutlierNoise, -0.5, 2, -15, 4);
  Set(others + kLogNoise, -4.5, 2.5, std::log(kNoiseFloor), std::log(2.0));
}

void Prior::Set(size_t index, double mode, double deviation, double lower,
                double upper) {
  mode_[index] = mode;
  deviations_[index] = deviation;
  lower_[index] = lower;
  upper_[index] = upper;
}

void Prior::LeanTowards(const Hyperparameters& others, double share) {
  for (int i = 0; i < trends_start_; ++i) {
    mode_[i] = std::lerp(mode_[i], others[i], share);
  }
  for (const Other which : {kLogOutlierNoise, kLogNoise}) {
    Expect(which,
           std::lerp(OtherOf(mode_, which), OtherOf(others, which), share));
  }
  for (int i = 0; i < lengthscales_; ++i) {
    mode_[i] += share * kLengthscaleAfterTrend;
  }
  for (const auto& [which, step] : kOthersAfterTrend) {
    Expect(which, OtherOf(mode_, which) + share * step);
  }
  for (size_t i = 0; i < mode_.size(); ++i) {
    mode_[i] = std::clamp(mode_[i], lower_[i], upper_[i]);
  }
}

void Prior::Expect(Other which, double mode) {
  std::span(mode_).last(kOtherCount)[which] = mode;
}

bool Prior::Allows(const Hyperparameters& hyperparameters) const {
  // NLopt may step over a bound by a rounding error.
  constexpr double kSlack = 1e-6;
  if (hyperparameters.size() != mode_.size()) return false;
  for (size_t i = 0; i < mode_.size(); ++i) {
    if (!(lower_[i] - kSlack <= hyperparameters[i] &&
          hyperparameters[i] <= upper_[i] + kSlack))
      return false;
  }
  return true;
}

double Prior::LogDensity(std::span<const double> hyperparameters,
                         std::span<double> gradient) const {
  double value = 0;
  double lengthscale_sum = 0;
  for (int i = 0; i < std::ssize(mode_); ++i) {
    const double z = (hyperparameters[i] - mode_[i]) / deviations_[i];
    if (i >= lengthscales_ && i < lengthscales_ + bends_) {
      const double size = std::sqrt(z * z + kBendRounding * kBendRounding);
      value -= size;
      gradient[i] -= z / size / deviations_[i];
      continue;
    }
    value -= z * z / 2;
    gradient[i] -= z / deviations_[i];
    if (i < lengthscales_) lengthscale_sum += z;
  }
  // Their covariance is I + t^2 11', whose inverse is I - share 11'.
  const double share =
      1 / (lengthscales_ + 1 / (kSharedDeviation * kSharedDeviation));
  for (double& slope : gradient.first(lengthscales_)) {
    slope += share * lengthscale_sum / kLengthscaleDeviation;
  }
  return value + share * lengthscale_sum * lengthscale_sum / 2;
}

}  // namespace kriger::gp
