#include "gp/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gp/maximize.h"

namespace kriger::gp {
namespace {

// A normal prior on a logarithm, cut off at two bounds.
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
  std::vector<Prior> priors(layout.lengthscales);
  for (int column = 0; column < layout.columns(); ++column) {
    // A mismatch is 1, about twice the usual difference of two numbers.
    const double stretch = column < layout.numeric_columns ? 1 : 2;
    priors[layout.lengthscale_of[column]] = {std::log(stretch * typical), 1,
                                             std::log(0.01), std::log(100.0)};
  }
  priors.push_back({0, 1, std::log(0.01), std::log(100.0)});
  priors.push_back({-5, 2, std::log(kNoiseFloor), std::log(2.0)});
  return priors;
}

}  // namespace

Kernel KernelOf(const Layout& layout, std::span<const double> hyperparameters) {
  Kernel kernel{.numeric_columns = layout.numeric_columns,
                .variance = std::exp(hyperparameters[layout.lengthscales])};
  kernel.lengthscales.reserve(layout.columns());
  for (const int index : layout.lengthscale_of) {
    kernel.lengthscales.push_back(std::exp(hyperparameters[index]));
  }
  return kernel;
}

void NoiseOf(const Dataset& data, std::span<const double> hyperparameters,
             std::vector<double>& noise) {
  const double shared = std::exp(hyperparameters.back());
  noise = data.extra_noise;
  for (double& variance : noise) variance += shared;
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
  model_.Condition(KernelOf(layout_, hyperparameters), data_.inputs, noise_,
                   data_.targets);
  model_.ComputeLikelihood(likelihood_);

  std::ranges::fill(gradient, 0.0);
  for (int column = 0; column < layout_.columns(); ++column) {
    gradient[layout_.lengthscale_of[column]] +=
        likelihood_.by_log_lengthscale[column];
  }
  gradient[layout_.lengthscales] = likelihood_.by_log_variance;
  gradient.back() = std::exp(hyperparameters.back()) *
                    std::accumulate(likelihood_.by_noise.begin(),
                                    likelihood_.by_noise.end(), 0.0);

  double value = likelihood_.value;
  const std::vector<Prior> priors = Priors(layout_);
  for (size_t i = 0; i < priors.size(); ++i) {
    const double z =
        (hyperparameters[i] - priors[i].mean) / priors[i].deviation;
    value -= z * z / 2;
    gradient[i] -= z / priors[i].deviation;
  }
  return value;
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
