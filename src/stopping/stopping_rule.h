// The seam between a study and the rule that ends its trials early.

#ifndef KRIGER_STOPPING_STOPPING_RULE_H_
#define KRIGER_STOPPING_STOPPING_RULE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "stopping/history.h"
#include "study/series.h"

namespace kriger::stopping {

// A trial that has just reported its objective.
struct RunningTrial {
  // Not empty.
  const Series& curve;
  // How many values it has been given since it was last judged.
  int64_t new_reports = 1;
  // Of its present attempt.
  absl::Duration running_time = absl::InfiniteDuration();
  // The curves of some other running trials, none empty. Seldom called.
  std::function<std::vector<const Series*>()> others = [] {
    return std::vector<const Series*>();
  };
};

// Not thread-safe, and does no I/O. On average a call takes a few microseconds,
// whatever the number of trials and steps.
//
// A decision depends only on its trial and on what has been learnt, never on
// earlier calls of Judge. So a rule that is made anew and learns the same
// trials in the same order decides exactly the same.
class StoppingRule {
 public:
  virtual ~StoppingRule() = default;

  virtual void Learn(EndedTrial trial) = 0;

  // Nothing for most reports: a trial is looked at ever more rarely as it goes.
  // One that may have made its last report is not stopped unless it diverges:
  // it has spent its compute, and may be saving its model.
  virtual std::optional<v1::StoppingDecision> Judge(
      const RunningTrial& trial) = 0;
};

// The rule that `spec` asks for, or null if early stopping is off.
std::unique_ptr<StoppingRule> MakeStoppingRule(
    const v1::HyperparameterSpec& spec);

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_STOPPING_RULE_H_
