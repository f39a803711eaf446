// How often each finding is made where it is false, and where it is true.

#include <algorithm>
#include <cstdio>
#include <vector>

#include "simulation.h"

namespace kriger::benchmarks {
namespace {

struct Case {
  const char* name;
  Scenario scenario;
};

struct Findings {
  Rate ranking;
  // Of the first parameter's upper bound, and of any other.
  Rate shifted_bound;
  Rate other_bound;
  Rate region;
};

Findings Count(const Scenario& scenario, int seeds) {
  Findings made;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto analysis = Analyze(Simulate(scenario, seed));
    const v1::Explanation& explanation = analysis->Explain();
    bool shifted = false;
    bool other = false;
    for (const v1::ParameterFinding& finding : explanation.parameters()) {
      const auto bound = finding.pressed_bound();
      if (bound == v1::ParameterFinding::BOUND_UNSPECIFIED) continue;
      const bool is_true = scenario.function.formula == ShiftedEllipsoid &&
                           AxisOf(finding.parameter()) == 0 &&
                           bound == v1::ParameterFinding::UPPER;
      (is_true ? shifted : other) = true;
    }
    made.ranking.Add(!explanation.parameters().empty());
    made.shifted_bound.Add(shifted);
    made.other_bound.Add(other);
    made.region.Add(!explanation.failures().empty());
  }
  return made;
}

}  // namespace

bool MeasureAlarms(int seeds) {
  Rate false_alarms;
  Rate detections;
  const auto report = [&](const char* finding, const Case& of, bool is_true,
                          Rate Findings::*which) {
    std::printf("| %s | %s | %s |", finding, of.name, is_true ? "yes" : "no");
    for (const int trials : {20, 30, 60}) {
      Scenario scenario = of.scenario;
      scenario.trials = trials;
      const Rate rate = Count(scenario, seeds).*which;
      std::printf(" %s |", rate.Text().c_str());
      if (!is_true) false_alarms.Add(rate);
      if (is_true && trials == 60) detections.Add(rate);
    }
    std::printf("\n");
  };
  const Function flat = {"", 5, Flat};
  const Function inside = {"", 7, Ellipsoid};
  const Function shifted = {"", 7, ShiftedEllipsoid};
  std::printf(
      "| Finding | Study | True | Made at 20 trials | At 30 | At 60 |\n"
      "|---|---|---|---|---|---|\n");
  for (const Case& of : std::vector<Case>{
           {"Pure noise, 5 parameters", {.function = flat, .noise = 1}},
           {"Pure noise, 20 parameters",
            {.function = {"", 20, Flat}, .noise = 1}},
           {"Pure noise with outliers",
            {.function = flat, .noise = 1, .has_outliers = true}}}) {
    report("A ranking", of, false, &Findings::ranking);
  }
  report("A ranking",
         {"Ellipsoid, with noise", {.function = inside, .noise = 0.1}}, true,
         &Findings::ranking);
  for (const Case& of : std::vector<Case>{
           {"Ellipsoid, optimum inside", {.function = inside}},
           {"The same, with noise", {.function = inside, .noise = 0.1}},
           {"Hartmann, optimum inside", {.function = {"", 8, Hartmann6}}}}) {
    report("A pressed bound", of, false, &Findings::other_bound);
  }
  for (const Case& of : std::vector<Case>{
           {"Ellipsoid, optimum outside", {.function = shifted}},
           {"The same, with noise", {.function = shifted, .noise = 0.1}}}) {
    report("A pressed bound", of, true, &Findings::shifted_bound);
  }
  report("A failing region",
         {"A fifth fail at random", {.function = inside, .failure_rate = 0.2}},
         false, &Findings::region);
  report("A failing region",
         {"Failures past the optimum",
          {.function = shifted, .failure_threshold = 0.7}},
         true, &Findings::region);
  std::printf(
      "\nIn all, %d of %d false findings are made, and at 60 trials %s of the "
      "true.\n",
      false_alarms.hits, false_alarms.cases, detections.Text().c_str());
  return Meets("Under 5% and, at 60 trials, over 80%",
               false_alarms.share() < 0.05 && detections.share() > 0.8);
}

}  // namespace kriger::benchmarks
