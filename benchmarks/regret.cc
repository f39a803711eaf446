// The GP's median regret against random search's, on two standard functions.
// Exits with 1 if it is not under a fifth.

#include <algorithm>
#include <cstdio>
#include <numbers>
#include <vector>

#include "kriger/optimizer.h"
#include "standard_functions.h"
#include "unit_cube.h"

namespace kriger::benchmarks {
namespace {

using std::numbers::pi;

constexpr int kSeeds = 20;
constexpr int kTrials = 50;
constexpr double kTargetRatio = 0.2;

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
