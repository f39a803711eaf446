// What a study's ended trials show of one metric.

#ifndef KRIGER_INSIGHT_EVIDENCE_H_
#define KRIGER_INSIGHT_EVIDENCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "kriger/v1/config.pb.h"
#include "study/search_space.h"

namespace kriger::insight {

struct Result {
  enum class Kind {
    kFinal,
    // Stopped as hopeless, so `value` is a forecast or an early one.
    kUnfinished,
    // Through its parameters.
    kFailed,
  };

  int64_t trial_id = 0;
  // It may lie outside the space, as SearchSpace::EncodeLoosely allows.
  Point point;
  Kind kind = Kind::kFinal;
  // Not finite if the trial gave no value of the metric.
  double value = 0;
  // Whether it keeps within the metricConstraints.
  bool is_feasible = true;
  // A confirmation run, which the search did not choose and which cannot win.
  bool is_rerun = false;
  bool is_in_pareto_set = false;
  // Why it failed.
  std::string reason;
};

struct Evidence {
  // As commands name it.
  std::string study;
  // Valid and normalized.
  v1::HyperparameterSpec spec;
  std::string metric;
  // In the order in which they ended.
  std::vector<Result> results;
  bool is_space_used_up = false;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_EVIDENCE_H_
