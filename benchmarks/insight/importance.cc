// Compares importances from the optimizer's own trials with Sobol's indices.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "insight/statistics.h"
#include "search/random.h"
#include "simulation.h"

namespace kriger::benchmarks {
namespace {

// Two indices count as tied, and may come in either order, unless they differ
// by both this much and this factor.
constexpr double kLeastGap = 0.02;
constexpr double kLeastRatio = 1.25;

// Of the function itself, by Jansen's estimator; good to about 0.005.
std::vector<double> TotalIndices(const Function& function) {
  constexpr int kPoints = 50000;
  search::Random random(1);
  std::vector<double> indices(function.dimensions);
  std::vector<double> values;
  Cube x(function.dimensions);
  for (int point = 0; point < kPoints; ++point) {
    for (double& unit : x) unit = random.Uniform();
    values.push_back(function.formula(x));
    for (int axis = 0; axis < function.dimensions; ++axis) {
      Cube moved = x;
      moved[axis] = random.Uniform();
      indices[axis] += std::pow(function.formula(moved) - values.back(), 2) / 2;
    }
  }
  const double deviation =
      insight::DeviationFrom(insight::Mean(values), values);
  for (double& index : indices) index /= kPoints * deviation * deviation;
  return indices;
}

bool Outranks(double index, double other) {
  return index > other + kLeastGap && index > other * kLeastRatio;
}

struct Score {
  Rate ranked;
  Rate pairs;
  Rate orders;
  Rate leaders;
  Rate covered;
  std::vector<double> errors;

  void Add(const v1::Explanation& explanation,
           const std::vector<double>& truth) {
    const auto& found = explanation.parameters();
    ranked.Add(!found.empty());
    if (found.empty()) return;
    const auto true_index = [&](int place) {
      return truth[AxisOf(found[place].parameter())];
    };
    Rate own;
    double error = 0;
    for (int place = 0; place < found.size(); ++place) {
      const double index = true_index(place);
      for (int later = place + 1; later < found.size(); ++later) {
        if (Outranks(index, true_index(later))) own.Add(true);
        if (Outranks(true_index(later), index)) own.Add(false);
      }
      error = std::max(error, std::abs(found[place].importance() - index));
      if (index < kLeastGap) continue;
      covered.Add(found[place].importance_low() <= index &&
                  index <= found[place].importance_high());
    }
    pairs.Add(own);
    orders.Add(own.hits == own.cases);
    leaders.Add(!Outranks(std::ranges::max(truth), true_index(0)));
    errors.push_back(error);
  }

  void Print(const char* name, const Scenario& scenario) const {
    std::printf("| %s | %d%s | %s | %s | %s | %s | %.2f | %s |\n", name,
                scenario.trials, scenario.is_random ? " random" : "",
                ranked.Text().c_str(), leaders.Text().c_str(),
                pairs.Text().c_str(), orders.Text().c_str(),
                errors.empty() ? NAN : insight::Quantile(errors, 0.5),
                covered.Text().c_str());
  }
};

}  // namespace

bool MeasureImportance(int seeds) {
  std::printf(
      "| Function | Trials | Ranked | First right | Pairs right "
      "| All pairs right | Largest error | Interval holds |\n"
      "|---|---|---|---|---|---|---|---|\n");
  const std::vector<Function> functions = {
      {"Ishigami, 3", 3, Ishigami},
      {"Sobol's g, 8", 8, SobolG},
      {"Borehole, 8", 8, Borehole},
      {"Friedman, 5 of 10", 10, Friedman},
      {"Hartmann, 6 of 10", 10, Hartmann6},
      {"Ellipsoid, 5 of 20", 20, Ellipsoid},
      {"OTL circuit, 6", 6, OtlCircuit},
      {"Wing weight, 10", 10, WingWeight}};
  Score all;
  // The last is the one that is held to the target.
  for (Scenario scenario : {Scenario{.trials = 100, .is_random = true},
                            Scenario{.trials = 40}, Scenario{.trials = 100}}) {
    all = {};
    for (const Function& function : functions) {
      const std::vector<double> truth = TotalIndices(function);
      scenario.function = function;
      Score score;
      for (int seed = 1; seed <= seeds; ++seed) {
        const auto analysis = Analyze(Simulate(scenario, seed));
        score.Add(analysis->Explain(), truth);
        all.Add(analysis->Explain(), truth);
      }
      score.Print(function.name, scenario);
    }
    all.Print("**All**", scenario);
  }
  std::printf("\n");
  return Meets("At 100 trials, 90% are ranked, with 90% of the pairs right",
               all.ranked.share() >= 0.9 && all.pairs.share() >= 0.9);
}

}  // namespace kriger::benchmarks
