#include "gp/fit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "gp/maximize.h"

namespace kriger::gp {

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

void AddMean(const Layout& layout, const Dataset& data,
             std::span<const double> hyperparameters, double sign,
             std::span<double> values) {
  const Bowl bowl = BowlOf(layout, hyperparameters);
  for (size_t row = 0; row < values.size(); ++row) {
    values[row] -=
        sign *
        bowl.DropAt(std::span(data.inputs).subspan(row * layout.columns()));
  }
  const std::span weights = TrendWeightsOf(layout, hyperparameters);
  for (size_t i = 0; i < data.trends.size(); ++i) {
    values[i / weights.size()] +=
        sign * weights[i % weights.size()] * data.trends[i];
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
  const std::span by_weight = gradient.subspan(
      layout_.lengthscales + layout_.plain_columns, layout_.trends);
  for (size_t i = 0; i < data_.trends.size(); ++i) {
    by_weight[i % by_weight.size()] -=
        likelihood_.by_target[i / by_weight.size()] * data_.trends[i];
  }
  return likelihood_.value + warped_.log_jacobian +
         prior_.LogDensity(hyperparameters, gradient);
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
