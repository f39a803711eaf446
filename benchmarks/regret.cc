// The GP's median regret against random search's, on two standard functions.
// Exits with 1 if it is not under a fifth.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include "kriger/optimizer.h"
#include "unit_cube.h"

namespace kriger::benchmarks {
namespace {

using std::numbers::pi;

constexpr int kSeeds = 20;
constexpr int kTrials = 50;
constexpr double kTargetRatio = 0.2;

double Branin(const std::vector<double>& unit) {
  const double x = 15 * unit[0] - 5;
  const double y = 15 * unit[1];
  const double valley = y - 5.1 / (4 * pi * pi) * x * x + 5 / pi * x - 6;
  return valley * valley + 10 * (1 - 1 / (8 * pi)) * std::cos(x) + 10;
}

double Hartmann6(const std::vector<double>& x) {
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
    for (size_t i = 0; i < x.size(); ++i) {
      exponent += well.steepness[i] * std::pow(x[i] - well.centre[i], 2);
    }
    sum -= well.depth * std::exp(-exponent);
  }
  return sum;
}

struct Task {
  const char* name;
  int dimensions;
  double (*function)(const std::vector<double>&);
  double minimum;
};

// One for each seed, ascending.
std::vector<double> Regrets(const Task& task, Optimizer::Algorithm algorithm) {
  std::vector<double> regrets;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    Optimizer optimizer =
        MakeMinimizer(task.dimensions, seed, algorithm, kTrials);
    for (int i = 0; i < kTrials; ++i) RunTrial(optimizer, task.function);
    regrets.push_back(optimizer.Best().value().objective.value() -
                      task.minimum);
  }
  std::ranges::sort(regrets);
  return regrets;
}

double Median(const std::vector<double>& sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

bool Compare(const Task& task) {
  const auto gp = Regrets(task, Optimizer::Algorithm::kBayesian);
  const auto random = Regrets(task, Optimizer::Algorithm::kRandom);
  const double ratio = Median(gp) / Median(random);
  std::printf("| %s | %.2g | %.2g | %.2g | %.2g | %.2g |\n", task.name,
              Median(gp), gp.back(), Median(random), random.back(), ratio);
  return ratio < kTargetRatio;
}

int Run() {
  std::printf(
      "Regret after %d trials, over %d seeds\n\n"
      "| Function | GP, median | GP, worst | Random, median | Random, worst "
      "| Ratio of medians |\n|---|---|---|---|---|---|\n",
      kTrials, kSeeds);
  const bool branin = Compare({"Branin", 2, Branin, 5 / (4 * pi)});
  const bool hartmann =
      Compare({"Hartmann-6", 6, Hartmann6, -3.32236801141551});
  std::printf("\nBoth ratios under %g: %s\n", kTargetRatio,
              branin && hartmann ? "yes" : "NO");
  return branin && hartmann ? 0 : 1;
}

}  // namespace
}  // namespace kriger::benchmarks

int main() { return kriger::benchmarks::Run(); }
