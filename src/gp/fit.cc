#include "gp/fit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "gp/maximize.h"

namespace kriger::gp {
namespace {

// The deviation of a shift that all the lengthscales' logarithms share, on top
// of their own. It lets a few results say that the whole function is smooth.
constexpr double kSharedDeviation = 0.5;

// A lengthscale is at most this many times the typical one. A longer one would
// declare its parameter idle, which no later trial would then test.
constexpr double kLongest = 6;

// A normal prior, cut off at two bounds.
struct Prior {
  double mean;
  double deviation;
  double lower;
  double upper;
};

std::vector<Prior> Priors(const Layout& layout) {
  // Distances grow with sqrt(d). Lengthscales that did not would leave every
  // pair of inputs unrelated, and the likelihood flat.
  const double typical = 0.3 * std::sqrt(layout.lengthscales);
  std::vector<Prior> priors(layout.lengthscales + kOtherCount);
  for (int column = 0; column < layout.columns(); ++column) {
    // A mismatch is 1, about twice the usual difference of two numbers.
    const double usual =
        column < layout.numeric_columns ? typical : 2 * typical;
    priors[layout.lengthscale_of[column]] = {std::log(usual), 1, std::log(0.01),
                                             std::log(kLongest * usual)};
  }
  const std::span others = std::span(priors).last(kOtherCount);
  others[kLogVariance] = {0, 1.25, std::log(1e-3), std::log(1e3)};
  others[kLogAdditiveVariance] = {0, 1.5, std::log(1e-3), std::log(1e2)};
  others[kLogOffset] = {1, 1.5, -5, 5};
  others[kBowlDepth] = {0, 0.5, 0, 20};
  others[kLogNoise] = {-4.5, 2, std::log(kNoiseFloor), std::log(2.0)};
  return priors;
}

double OtherOf(std::span<const double> hyperparameters, Other which) {
  return hyperparameters.last(kOtherCount)[which];
}

// Adds the prior's gradient, and returns its log density.
double LogPrior(const Layout& layout, std::span<const double> hyperparameters,
                std::span<double> gradient) {
  const std::vector<Prior> priors = Priors(layout);
  double value = 0;
  double lengthscale_sum = 0;
  for (int i = 0; i < std::ssize(priors); ++i) {
    const double z =
        (hyperparameters[i] - priors[i].mean) / priors[i].deviation;
    value -= z * z / 2;
    gradient[i] -= z / priors[i].deviation;
    if (i < layout.lengthscales) lengthscale_sum += z;
  }
  // Their covariance is I + t^2 11', whose inverse is I - share 11'.
  const double share =
      1 / (layout.lengthscales + 1 / (kSharedDeviation * kSharedDeviation));
  for (double& slope : gradient.first(layout.lengthscales)) {
    slope += share * lengthscale_sum;
  }
  return value + share * lengthscale_sum * lengthscale_sum / 2;
}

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
  return kernel;
}

Bowl BowlOf(const Layout& layout, std::span<const double> hyperparameters) {
  return {layout.bowl_columns, OtherOf(hyperparameters, kBowlDepth)};
}

void NoiseOf(const Dataset& data, std::span<const double> hyperparameters,
             std::vector<double>& noise) {
  const double shared = std::exp(OtherOf(hyperparameters, kLogNoise));
  noise = data.extra_noise;
  for (double& variance : noise) variance += shared;
}

void TargetsOf(const Layout& layout, const Dataset& data,
               std::span<const double> hyperparameters, Warped& warped) {
  if (!data.holds_shortfalls) {
    warped = {.targets = data.values};
    return;
  }
  Warp(data.values, OtherOf(hyperparameters, kLogOffset), warped);
  const Bowl bowl = BowlOf(layout, hyperparameters);
  for (size_t row = 0; row < data.values.size(); ++row) {
    warped.targets[row] +=
        bowl.DropAt(std::span(data.inputs).subspan(row * layout.columns()));
  }
}

Hyperparameters PriorMode(const Layout& layout) {
  Hyperparameters mode;
  for (const Prior& prior : Priors(layout)) mode.push_back(prior.mean);
  return mode;
}

bool IsPlausible(const Layout& layout, const Hyperparameters& hyperparameters) {
  // NLopt may step over a bound by a rounding error.
  constexpr double kSlack = 1e-6;
  return std::ranges::equal(
      hyperparameters, Priors(layout), [](double value, const Prior& prior) {
        return prior.lower - kSlack <= value && value <= prior.upper + kSlack;
      });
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
  const std::span others = gradient.last(kOtherCount);
  others[kLogVariance] = likelihood_.by_log_variance;
  others[kLogAdditiveVariance] = likelihood_.by_log_additive_variance;
  others[kLogNoise] = std::exp(OtherOf(hyperparameters, kLogNoise)) *
                      std::accumulate(likelihood_.by_noise.begin(),
                                      likelihood_.by_noise.end(), 0.0);
  others[kLogOffset] = warped_.jacobian_slope;
  const Bowl unit_bowl{.columns = layout_.bowl_columns, .depth = 1};
  for (size_t row = 0; row < warped_.target_slopes.size(); ++row) {
    const double by_target = likelihood_.by_target[row];
    others[kLogOffset] += by_target * warped_.target_slopes[row];
    others[kBowlDepth] +=
        by_target *
        unit_bowl.DropAt(
            std::span(data_.inputs).subspan(row * layout_.columns()));
  }
  return likelihood_.value + warped_.log_jacobian +
         LogPrior(layout_, hyperparameters, gradient);
}

double Fitter::Fit(int max_evaluations, Hyperparameters& hyperparameters) {
  MaximizeOptions options{
      .first_step = 0.5, .tolerance = 0.01, .max_evaluations = max_evaluations};
  for (const Prior& prior : Priors(layout_)) {
    options.lower.push_back(prior.lower);
    options.upper.push_back(prior.upper);
  }
  return Maximize(std::bind_front(&Fitter::LogPosterior, this), options,
                  hyperparameters);
}

}  // namespace kriger::gp
