// Times rounds of one ask and one tell through the library, for
// speed/rounds.py.
//
// Reads "DIMENSIONS SEED WARM_UP_ROUNDS TIMED_ROUNDS" and then finished trials,
// each as its coordinates and its value. Prints a timed round's mean seconds.

#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

#include "kriger/optimizer.h"
#include "unit_cube.h"

namespace kriger::benchmarks {
namespace {

using Clock = std::chrono::steady_clock;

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

// The time of one round, without the objective's.
Clock::duration TimeRound(Optimizer& optimizer) {
  Clock::duration evaluating{};
  const Clock::time_point start = Clock::now();
  RunTrial(optimizer, [&](const std::vector<double>& x) {
    const Clock::time_point asked = Clock::now();
    const double value = StyblinskiTang(x);
    evaluating = Clock::now() - asked;
    return value;
  });
  return Clock::now() - start - evaluating;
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
  for (int round = 0; round < warm_up_rounds; ++round) TimeRound(optimizer);
  std::chrono::duration<double> total{};
  for (int round = 0; round < timed_rounds; ++round) {
    total += TimeRound(optimizer);
  }
  std::cout << total.count() / timed_rounds << '\n';
}

}  // namespace
}  // namespace kriger::benchmarks

int main() { kriger::benchmarks::Run(); }
