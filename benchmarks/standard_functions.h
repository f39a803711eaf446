// Two functions to minimize over the unit cube.

#ifndef KRIGER_BENCHMARKS_STANDARD_FUNCTIONS_H_
#define KRIGER_BENCHMARKS_STANDARD_FUNCTIONS_H_

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace kriger::benchmarks {

inline double Branin(const std::vector<double>& unit) {
  using std::numbers::pi;
  const double x = 15 * unit[0] - 5;
  const double y = 15 * unit[1];
  const double valley = y - 5.1 / (4 * pi * pi) * x * x + 5 / pi * x - 6;
  return valley * valley + 10 * (1 - 1 / (8 * pi)) * std::cos(x) + 10;
}

// Further dimensions are idle.
inline double Hartmann6(const std::vector<double>& x) {
  struct Well {
    double depth;
    std::array<double, 6> steepness;
    std::array<double, 6> centre;
  };
  static constexpr std::array<Well, 4> kWells = {{
      {1.0,
       {10, 3, 17, 3.5, 1.7, 8},
       {.1312, .1696, .5569, .0124, .8283, .5886}},
      {1.2,
       {.05, 10, 17, .1, 8, 14},
       {.2329, .4135, .8307, .3736, .1004, .9991}},
      {3.0,
       {3, 3.5, 1.7, 10, 17, 8},
       {.2348, .1451, .3522, .2883, .3047, .6650}},
      {3.2,
       {17, 8, .05, 10, .1, 14},
       {.4047, .8828, .8732, .5743, .1091, .0381}},
  }};
  double sum = 0;
  for (const Well& well : kWells) {
    double exponent = 0;
    for (size_t i = 0; i < well.centre.size(); ++i) {
      exponent += well.steepness[i] * std::pow(x[i] - well.centre[i], 2);
    }
    sum -= well.depth * std::exp(-exponent);
  }
  return sum;
}

}  // namespace kriger::benchmarks

#endif  // KRIGER_BENCHMARKS_STANDARD_FUNCTIONS_H_
