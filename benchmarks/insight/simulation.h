// Studies that the product's searcher runs on a known function.

#ifndef KRIGER_BENCHMARKS_INSIGHT_SIMULATION_H_
#define KRIGER_BENCHMARKS_INSIGHT_SIMULATION_H_

#include <cstdio>
#include <memory>
#include <string>

#include "functions.h"
#include "insight/analysis.h"

namespace kriger::benchmarks {

struct Scenario {
  Function function;
  int trials = 60;
  // The deviation of normal noise on each result.
  double noise = 0;
  // Whether that is instead the scale of noise with heavy tails.
  bool has_outliers = false;
  // A trial fails with this chance, and surely if its first parameter is
  // higher.
  double failure_rate = 0;
  double failure_threshold = 1;
  // Whether random search takes the optimizer's place.
  bool is_random = false;
};

// Makes twice as many trials if `goes_on`, as a resumed study would.
insight::Evidence Simulate(const Scenario& scenario, int seed,
                           bool goes_on = false);

std::unique_ptr<insight::Analysis> Analyze(insight::Evidence evidence);

// The dimension that a parameter of Simulate's stands for.
int AxisOf(const std::string& parameter);

// Counts how often something happens.
struct Rate {
  int hits = 0;
  int cases = 0;

  void Add(bool is_hit) {
    hits += is_hit ? 1 : 0;
    ++cases;
  }
  void Add(const Rate& other) {
    hits += other.hits;
    cases += other.cases;
  }
  double share() const { return cases > 0 ? 1.0 * hits / cases : 0; }
  // "95%", or "-" without a case.
  std::string Text() const;
};

// Prints a target with its verdict, which it returns.
bool Meets(const char* target, bool is_met);

// The benchmark's parts. Each prints a table, and tells whether its targets are
// met.
bool MeasureImportance(int seeds);
bool MeasureAlarms(int seeds);
bool MeasureNoise(int seeds);
bool MeasureOutlook(int seeds);

}  // namespace kriger::benchmarks

#endif  // KRIGER_BENCHMARKS_INSIGHT_SIMULATION_H_
