// Local maximization within bounds, by NLopt's L-BFGS.

#ifndef KRIGER_GP_MAXIMIZE_H_
#define KRIGER_GP_MAXIMIZE_H_

#include <functional>
#include <span>
#include <vector>

namespace kriger::gp {

// Returns the value at `x` and fills in the gradient there.
using Objective = std::function<double(std::span<const double> x,
                                       std::span<double> gradient)>;

struct MaximizeOptions {
  std::vector<double> lower;
  std::vector<double> upper;
  // The length of the first step, before any curvature is known.
  double first_step = 1;
  // The search ends when a step gains less than this.
  double tolerance = 1e-3;
  int max_evaluations = 50;
};

// Moves `x` to the best point seen and returns the value there, which is
// -infinity if none was finite. However the search ends, that is no worse than
// the start, so there is no error to report.
double Maximize(const Objective& objective, const MaximizeOptions& options,
                std::vector<double>& x);

}  // namespace kriger::gp

#endif  // KRIGER_GP_MAXIMIZE_H_
