#include "gp/fit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "gp/maximize.h"

namespace kriger::gp {
namespace {

Trend FittedTrend(const Layout& layout, const Dataset& data,
                  std::span<const double> hyperparameters, int index) {
  const std::span own = hyperparameters.subspan(
      layout.TrendStart(index), kTrendShifts + layout.plain_columns);
  const Trend& given = data.trends[index];
  Trend trend = {.source = given.source,
                 .weight = given.weight * own[kTrendWeight],
                 .centre = given.centre,
                 .curve = kTypicalCurve + kCurveUnit * own[kTrendCurve]};
  for (const double shift : own.subspan(kTrendShifts)) {
    trend.shift.push_back(kShiftUnit * shift);
  }
  return trend;
}

}  // namespace

void NoiseOf(const Dataset& data, std::span<const double> hyperparameters,
             std::vector<double>& noise) {
  const double shared = std::exp(OtherOf(hyperparameters, kLogNoise));
  noise = data.extra_noise;
  for (double& variance : noise) variance += shared;
  const double outliers = std::exp(OtherOf(hyperparameters, kLogOutlierNoise));
  for (size_t row = 0; row < data.outlier_shares.size(); ++row) {
    noise[row] += outliers * data.outlier_shares[row];
  }
}

std::vector<Trend> TrendsOf(const Layout& layout, const Dataset& data,
                            std::span<const double> hyperparameters) {
  std::vector<Trend> trends;
  for (int i = 0; i < std::ssize(data.trends); ++i) {
    Trend trend = FittedTrend(layout, data, hyperparameters, i);
    if (trend.weight != 0) trends.push_back(std::move(trend));
  }
  return trends;
}

void AddMean(const Layout& layout, const Dataset& data,
             std::span<const double> hyperparameters, double sign,
             std::span<double> values) {
  const Bowl bowl = BowlOf(layout, hyperparameters);
  for (size_t row = 0; row < values.size(); ++row) {
    values[row] -=
        sign *
        bowl.DropAt(std::span(data.inputs).subspan(row * layout.columns()));
  }
  for (Trend& trend : TrendsOf(layout, data, hyperparameters)) {
    trend.weight *= sign;
    trend.AddTo(data.inputs, values);
  }
}

void TargetsOf(const Layout& layout, const Dataset& data,
               std::span<const double> hyperparameters, Warped& warped) {
  if (!data.holds_shortfalls) {
    warped = {.targets = data.values};
    return;
  }
  Warp(data.values, OtherOf(hyperparameters, kLogOffset), warped);
  AddMean(layout, data, hyperparameters, -1, warped.targets);
}

double Fitter::LogPosterior(std::span<const double> hyperparameters,
                            std::span<double> gradient) {
  NoiseOf(data_, hyperparameters, noise_);
  TargetsOf(layout_, data_, hyperparameters, warped_);
  model_.Condition(KernelOf(layout_, hyperparameters), data_.inputs, noise_,
                   warped_.targets);
  model_.ComputeLikelihood(likelihood_);

  std::ranges::fill(gradient, 0.0);
  for (int column = 0; column < layout_.columns(); ++column) {
    gradient[layout_.lengthscale_of[column]] +=
        likelihood_.by_log_lengthscale[column];
  }
  std::ranges::copy(likelihood_.by_log_bend,
                    gradient.begin() + layout_.lengthscales);
  if (!layout_.siblings.empty()) {
    gradient[layout_.SiblingIndex()] = likelihood_.by_log_sibling_variance;
  }
  const std::span others = gradient.last(kOtherCount);
  others[kLogVariance] = likelihood_.by_log_variance;
  others[kLogAdditiveVariance] = likelihood_.by_log_additive_variance;
  others[kLogNoise] = std::exp(OtherOf(hyperparameters, kLogNoise)) *
                      std::accumulate(likelihood_.by_noise.begin(),
                                      likelihood_.by_noise.end(), 0.0);
  others[kLogOutlierNoise] =
      std::exp(OtherOf(hyperparameters, kLogOutlierNoise)) *
      std::inner_product(data_.outlier_shares.begin(),
                         data_.outlier_shares.end(),
                         likelihood_.by_noise.begin(), 0.0);
  others[kLogOffset] = warped_.jacobian_slope;
  const Bowl unit_bowl{.columns = layout_.plain_columns, .depth = 1};
  for (size_t row = 0; row < warped_.target_slopes.size(); ++row) {
    const double by_target = likelihood_.by_target[row];
    others[kLogOffset] += by_target * warped_.target_slopes[row];
    others[kBowlDepth] +=
        by_target *
        unit_bowl.DropAt(
            std::span(data_.inputs).subspan(row * layout_.columns()));
  }
  AddTrendSlopes(hyperparameters, gradient);
  return likelihood_.value + warped_.log_jacobian +
         prior_.LogDensity(hyperparameters, gradient);
}

void Fitter::AddTrendSlopes(std::span<const double> hyperparameters,
                            std::span<double> gradient) const {
  const size_t columns = layout_.columns();
  Prediction at;
  for (int index = 0; index < std::ssize(data_.trends); ++index) {
    const double scale = data_.trends[index].weight;
    if (scale == 0) continue;
    const Trend trend = FittedTrend(layout_, data_, hyperparameters, index);
    const std::span slopes = gradient.subspan(layout_.TrendStart(index));
    for (size_t row = 0; row < data_.values.size(); ++row) {
      const double by_curve = trend.ValueAt(
          std::span(data_.inputs).subspan(row * columns, columns), at);
      const double by_trend = -likelihood_.by_target[row];
      slopes[kTrendWeight] += by_trend * scale * at.mean;
      slopes[kTrendCurve] += by_trend * trend.weight * kCurveUnit * by_curve;
      for (int i = 0; i < layout_.plain_columns; ++i) {
        slopes[kTrendShifts + i] +=
            by_trend * trend.weight * kShiftUnit * at.mean_gradient[i];
      }
    }
  }
}

double Fitter::Fit(int max_evaluations, Hyperparameters& hyperparameters) {
  MaximizeOptions options{.lower = prior_.lower(),
                          .upper = prior_.upper(),
                          .first_step = 0.5,
                          .tolerance = 0.01,
                          .max_evaluations = max_evaluations};
  LimitBends(layout_, data_.inputs, options.lower);
  LimitBends(layout_, data_.inputs, options.upper);
  return Maximize(std::bind_front(&Fitter::LogPosterior, this), options,
                  hyperparameters);
}

}  // namespace kriger::gp
