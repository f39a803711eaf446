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

// The midpoint voltage of an output-transformerless push-pull circuit.
inline double OtlCircuit(const Cube& x) {
  const double base1 = std::lerp(50, 150, x[0]);
  const double base2 = std::lerp(25, 70, x[1]);
  const double feedback = std::lerp(0.5, 3, x[2]);
  const double collector1 = std::lerp(1.2, 2.5, x[3]);
  const double load =
      std::lerp(50, 300, x[5]) * (std::lerp(0.25, 1.2, x[4]) + 9);
  return ((12 * base2 / (base1 + base2) + 0.74) * load + 11.35 * feedback +
          0.74 * feedback * load / collector1) /
         (load + feedback);
}

// The weight of a light aircraft's wing.
inline double WingWeight(const Cube& x) {
  const double area = std::lerp(150, 200, x[0]);
  const double fuel = std::lerp(220, 300, x[1]);
  const double aspect = std::lerp(6, 10, x[2]);
  const double cos_sweep =
      std::cos(std::lerp(-10, 10, x[3]) * std::numbers::pi / 180);
  const double pressure = std::lerp(16, 45, x[4]);
  const double taper = std::lerp(0.5, 1, x[5]);
  const double thickness = std::lerp(8, 18, x[6]);
  const double load = std::lerp(2.5, 6, x[7]) * std::lerp(1700, 2500, x[8]);
  const double paint = std::lerp(0.025, 0.08, x[9]);
  return 0.036 * std::pow(area, 0.758) * std::pow(fuel, 0.0035) *
             std::pow(aspect / cos_sweep / cos_sweep, 0.6) *
             std::pow(pressure, 0.006) * std::pow(taper, 0.04) *
             std::pow(thickness / cos_sweep, -0.3) * std::pow(load, 0.49) +
         area * paint;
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
