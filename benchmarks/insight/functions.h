// Functions to minimize over the unit cube, of which the truth is known.

#ifndef KRIGER_BENCHMARKS_INSIGHT_FUNCTIONS_H_
#define KRIGER_BENCHMARKS_INSIGHT_FUNCTIONS_H_

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "../standard_functions.h"

namespace kriger::benchmarks {

using Cube = std::vector<double>;

// Its dimensions beyond those that the formula reads are idle.
struct Function {
  const char* name;
  int dimensions;
  double (*formula)(const Cube&);
};

inline double Ishigami(const Cube& unit) {
  const auto x = [&](int i) { return std::numbers::pi * (2 * unit[i] - 1); };
  return std::sin(x(0)) * (1 + 0.1 * std::pow(x(2), 4)) +
         7 * std::pow(std::sin(x(1)), 2);
}

inline double SobolG(const Cube& x) {
  constexpr std::array<double, 8> kDampings = {0, 1, 4.5, 9, 99, 99, 99, 99};
  double product = 1;
  for (size_t i = 0; i < kDampings.size(); ++i) {
    product *= (std::abs(4 * x[i] - 2) + kDampings[i]) / (1 + kDampings[i]);
  }
  return product;
}

// The flow of water through a borehole between two aquifers.
inline double Borehole(const Cube& x) {
  const double radius = std::lerp(0.05, 0.15, x[0]);
  const double log_reach = std::log(std::lerp(100, 50000, x[1]) / radius);
  const double upper_transmissivity = std::lerp(63070, 115600, x[2]);
  const double upper_head = std::lerp(990, 1110, x[3]);
  const double lower_transmissivity = std::lerp(63.1, 116, x[4]);
  const double lower_head = std::lerp(700, 820, x[5]);
  const double length = std::lerp(1120, 1680, x[6]);
  const double conductivity = std::lerp(9855, 12045, x[7]);
  return 2 * std::numbers::pi * upper_transmissivity *
         (upper_head - lower_head) /
         (log_reach * (1 + upper_transmissivity / lower_transmissivity) +
          2 * length * upper_transmissivity / (radius * radius * conductivity));
}

inline double Friedman(const Cube& x) {
  return 10 * std::sin(std::numbers::pi * x[0] * x[1]) +
         20 * std::pow(x[2] - 0.5, 2) + 10 * x[3] + 5 * x[4];
}

// Its optimum is well inside, and each dimension weighs half the one before.
inline double Ellipsoid(const Cube& x) {
  constexpr std::array<double, 5> kCentre = {0.3, 0.7, 0.25, 0.6, 0.8};
  double sum = 0;
  for (size_t i = 0; i < kCentre.size(); ++i) {
    sum += std::ldexp(std::pow(x[i] - kCentre[i], 2), 2 - static_cast<int>(i));
  }
  return sum;
}

// The same, with the first dimension's optimum half a range past its bound.
inline double ShiftedEllipsoid(const Cube& x) {
  Cube shifted = x;
  shifted[0] = (x[0] - 1.5) / 2 + 0.3;
  return Ellipsoid(shifted);
}

// Rugged, though without noise.
inline double Rastrigin(const Cube& unit) {
  double sum = 0;
  for (const double at : unit) {
    const double x = 10.24 * (at - 0.35);
    sum += 10 + x * x - 10 * std::cos(2 * std::numbers::pi * x);
  }
  return sum;
}

inline double Flat(const Cube&) { return 0; }

}  // namespace kriger::benchmarks

#endif  // KRIGER_BENCHMARKS_INSIGHT_FUNCTIONS_H_
