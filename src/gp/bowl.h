#ifndef KRIGER_GP_BOWL_H_
#define KRIGER_GP_BOWL_H_

#include <algorithm>
#include <cmath>
#include <span>

namespace kriger::gp {

// The part of the prior mean that falls away from the middle of the ranges:
// people put the values that they believe in well inside them. The fit chooses
// its depth, which is 0 when the results say otherwise. With many parameters
// and few results, this one number is much of what can be learnt.
struct Bowl {
  // The leading columns that it covers; each spans [0, 1].
  int columns = 0;
  double depth = 0;

  // What the bowl takes off the mean. At a depth of 1 its deviation over random
  // points is near 1, whatever the number of columns. It levels off a whole
  // range beyond the bounds.
  double DropAt(std::span<const double> point) const {
    double sum = 0;
    for (const double x : point.first(columns)) {
      sum += std::min((x - 0.5) * (x - 0.5), 2.25);
    }
    return Scale() * sum;
  }

  double DropSlope(std::span<const double> point, int column) const {
    return column < columns ? 2 * Scale() * (point[column] - 0.5) : 0;
  }

  double Scale() const {
    return columns > 0 ? 12 * depth / std::sqrt(columns) : 0;
  }
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_BOWL_H_
