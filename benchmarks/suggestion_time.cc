// Kriger's side of suggestion_time.py.
//
// Reads "DIMENSIONS SEED WARM_UP_ROUNDS TIMED_ROUNDS" and then finished trials,
// each as its coordinates and its value. Prints each timed round's seconds.

#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

#include "kriger/optimizer.h"
#include "unit_cube.h"

namespace kriger::benchmarks {
namespace {

double StyblinskiTang(const std::vector<double>& units) {
  double sum = 0;
  for (const double unit : units) {
    const double x = 10 * unit - 5;
    sum += (x * x * x * x - 16 * x * x + 5 * x) / 2;
  }
  return sum;
}

absl::Status ReadTrials(int dimensions, Optimizer& optimizer) {
  std::vector<double> x(dimensions);
  while (true) {
    Params params;
    for (int axis = 0; axis < dimensions; ++axis) {
      std::cin >> x[axis];
      params[AxisName(axis)] = x[axis];
    }
    double value = 0;
    if (!(std::cin >> value)) return absl::OkStatus();
    if (std::abs(value - StyblinskiTang(x)) > 1e-6) {
      return absl::InvalidArgumentError("the two sides' objectives differ");
    }
    Check(optimizer.AddTrial(params, value).status());
  }
}

void Run() {
  int dimensions = 0;
  int seed = 0;
  int warm_up_rounds = 0;
  int timed_rounds = 0;
  if (!(std::cin >> dimensions >> seed >> warm_up_rounds >> timed_rounds)) {
    Check(absl::InvalidArgumentError("run this through benchmarks/run"));
  }
  Optimizer optimizer = MakeMinimizer(dimensions, seed);
  Check(ReadTrials(dimensions, optimizer));
  for (int round = -warm_up_rounds; round < timed_rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    RunTrial(optimizer, StyblinskiTang);
    const std::chrono::duration<double> taken =
        std::chrono::steady_clock::now() - start;
    if (round >= 0) std::cout << taken.count() << '\n';
  }
}

}  // namespace
}  // namespace kriger::benchmarks

int main() { kriger::benchmarks::Run(); }
