// Whether noise is found where there is some, and only there; and how good the
// estimate of the best trial then is.

#include <cmath>
#include <cstdio>
#include <vector>

#include "insight/statistics.h"
#include "simulation.h"

namespace kriger::benchmarks {
namespace {

struct NoiseScore {
  Rate evident;
  Rate covered;
  // In deviations of the noise.
  std::vector<double> observed_errors;
  std::vector<double> estimated_errors;
};

NoiseScore ScoreNoise(const Scenario& scenario, int seeds) {
  NoiseScore score;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto analysis = Analyze(Simulate(scenario, seed));
    insight::Noise* noise = analysis->noise();
    score.evident.Add(noise != nullptr);
    if (noise == nullptr || scenario.noise == 0) continue;
    const insight::Result& best = analysis->Leader();
    const double truth = scenario.function.formula(best.point);
    const v1::Estimate estimate = noise->EstimateAt(best.point);
    score.covered.Add(estimate.low() <= truth && truth <= estimate.high());
    score.observed_errors.push_back(std::abs(best.value - truth) /
                                    scenario.noise);
    score.estimated_errors.push_back(std::abs(estimate.value() - truth) /
                                     scenario.noise);
  }
  return score;
}

}  // namespace

bool MeasureNoise(int seeds) {
  const Function branin = {"Branin", 2, Branin};
  const Function ellipsoid = {"Ellipsoid, 5", 5, Ellipsoid};
  const Function hartmann = {"Hartmann, 6", 6, Hartmann6};
  const std::vector<Scenario> scenarios = {
      {.function = branin},
      {.function = ellipsoid},
      {.function = hartmann},
      {.function = {"Sobol's g, 8", 8, SobolG}},
      {.function = {"Rastrigin, 3", 3, Rastrigin}},
      {.function = branin, .noise = 2},
      {.function = ellipsoid, .noise = 0.1},
      {.function = hartmann, .noise = 0.2},
      {.function = {"Flat, 4", 4, Flat}, .noise = 1}};
  std::printf(
      "| Function | Noise | Evident at 30 trials | At 80 | Interval holds "
      "| Error of the value | Of the estimate "
      "|\n|---|---|---|---|---|---|---|\n");
  Rate false_alarms;
  Rate detections;
  Rate covered;
  for (Scenario scenario : scenarios) {
    scenario.trials = 30;
    const NoiseScore early = ScoreNoise(scenario, seeds);
    scenario.trials = 80;
    NoiseScore late = ScoreNoise(scenario, seeds);
    std::printf("| %s | %g | %s | %s |", scenario.function.name, scenario.noise,
                early.evident.Text().c_str(), late.evident.Text().c_str());
    if (scenario.noise == 0) false_alarms.Add(early.evident);
    (scenario.noise == 0 ? false_alarms : detections).Add(late.evident);
    covered.Add(early.covered);
    covered.Add(late.covered);
    if (late.covered.cases == 0) {
      std::printf(" | | |\n");
      continue;
    }
    late.covered.Add(early.covered);
    std::printf(" %s | %.1f | %.1f |\n", late.covered.Text().c_str(),
                insight::Mean(late.observed_errors),
                insight::Mean(late.estimated_errors));
  }
  std::printf(
      "\nIn all: %s false alarms, %s found at 80 trials, %s of the intervals "
      "hold.\n",
      false_alarms.Text().c_str(), detections.Text().c_str(),
      covered.Text().c_str());
  return Meets("Under 10%, over 80% and over 80%",
               false_alarms.share() < 0.1 && detections.share() > 0.8 &&
                   covered.share() > 0.8);
}

}  // namespace kriger::benchmarks
