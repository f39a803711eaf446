#include "gp/maximize.h"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>

namespace kriger::gp {
namespace {

// Left to itself, NLopt allocates and clears 10 MB for past steps.
constexpr unsigned kRememberedSteps = 10;

double Norm(std::span<const double> vector) {
  return std::sqrt(
      std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
}

struct Search {
  const Objective& objective;
  nlopt_opt optimizer;
  int evaluations_left;
  std::vector<double>& best_x;
  std::vector<double> best_gradient;
  double best_value;
  // NLopt minimizes the objective times this.
  double scale;
};

double Evaluate(unsigned size, const double* x_data, double* gradient_data,
                void* context) {
  Search& search = *static_cast<Search*>(context);
  const std::span<const double> x(x_data, size);
  const std::span<double> gradient(gradient_data, size);
  double value = search.best_value;
  if (std::ranges::equal(x, search.best_x)) {
    std::ranges::copy(search.best_gradient, gradient.begin());
  } else if (search.evaluations_left-- > 0 && std::isfinite(Norm(x)) &&
             std::isfinite(value = search.objective(x, gradient)) &&
             std::isfinite(Norm(gradient))) {
    if (value > search.best_value) {
      search.best_value = value;
      std::ranges::copy(x, search.best_x.begin());
      std::ranges::copy(gradient, search.best_gradient.begin());
    }
  } else {
    // NLopt heeds this only after its line search, which a flat answer ends.
    nlopt_force_stop(search.optimizer);
    std::ranges::fill(gradient, 0.0);
    value = search.best_value;
  }
  for (double& entry : gradient) entry *= search.scale;
  return value * search.scale;
}

}  // namespace

double Maximize(const Objective& objective, const MaximizeOptions& options,
                std::vector<double>& x) {
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = std::clamp(x[i], options.lower[i], options.upper[i]);
  }
  std::vector<double> gradient(x.size());
  const double value = objective(x, gradient);
  if (!std::isfinite(value)) return -std::numeric_limits<double>::infinity();
  // L-BFGS starts with a step as long as the gradient.
  const double scale = -options.first_step / Norm(gradient);
  if (!std::isnormal(scale)) return value;

  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimizer(
      nlopt_create(NLOPT_LD_LBFGS, x.size()), &nlopt_destroy);
  Search search{.objective = objective,
                .optimizer = optimizer.get(),
                .evaluations_left = options.max_evaluations - 1,
                .best_x = x,
                .best_gradient = std::move(gradient),
                .best_value = value,
                .scale = scale};
  nlopt_set_min_objective(optimizer.get(), Evaluate, &search);
  nlopt_set_lower_bounds(optimizer.get(), options.lower.data());
  nlopt_set_upper_bounds(optimizer.get(), options.upper.data());
  nlopt_set_ftol_abs(optimizer.get(), -scale * options.tolerance);
  nlopt_set_vector_storage(optimizer.get(), kRememberedSteps);
  std::vector<double> iterate = x;
  double reached = 0;
  nlopt_optimize(optimizer.get(), iterate.data(), &reached);
  return search.best_value;
}

}  // namespace kriger::gp
