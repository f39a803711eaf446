// Whether more trials do help when the outlook says so.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "insight/statistics.h"
#include "search/random.h"
#include "simulation.h"

namespace kriger::benchmarks {
namespace {

// More trials have helped if they gain this share of the way to the best from
// what a few random trials reach: the function's lower quartile.
constexpr double kHelpfulShare = 0.01;

double LowerQuartile(const Function& function) {
  search::Random random(1);
  std::vector<double> values(4000);
  Cube x(function.dimensions);
  for (double& value : values) {
    for (double& unit : x) unit = random.Uniform();
    value = function.formula(x);
  }
  return insight::Quantile(values, 0.25);
}

double Best(std::span<const insight::Result> results) {
  return std::ranges::min(results, {}, &insight::Result::value).value;
}

}  // namespace

bool MeasureOutlook(int seeds) {
  const std::vector<Function> functions = {
      {"", 2, Branin},   {"", 3, Ishigami},  {"", 6, Hartmann6},
      {"", 8, Borehole}, {"", 8, Ellipsoid}, {"", 3, Rastrigin}};
  std::map<v1::Outlook::Verdict, Rate> helped;
  for (const Function& function : functions) {
    const double quartile = LowerQuartile(function);
    for (const int trials : {15, 30, 60}) {
      for (int seed = 1; seed <= seeds; ++seed) {
        insight::Evidence evidence = Simulate({function, trials}, seed, true);
        const double later = Best(evidence.results);
        evidence.results.resize(trials);
        const double best = Best(evidence.results);
        helped[Analyze(std::move(evidence))->Explain().outlook().verdict()].Add(
            best - later > kHelpfulShare * std::abs(quartile - best));
      }
    }
  }
  std::printf(
      "| Verdict | Studies | As many trials again helped |\n|---|---|---|\n");
  for (const auto& [verdict, rate] : helped) {
    std::printf("| `%s` | %d | %s |\n",
                v1::Outlook::Verdict_Name(verdict).c_str(), rate.cases,
                rate.Text().c_str());
  }
  std::printf("\n");
  const Rate& unlikely = helped[v1::Outlook::UNLIKELY_TO_HELP];
  return Meets("Over 70% of the likely and under 20% of the unlikely",
               helped[v1::Outlook::LIKELY_TO_HELP].share() > 0.7 &&
                   unlikely.cases > 0 && unlikely.share() < 0.2);
}

}  // namespace kriger::benchmarks
