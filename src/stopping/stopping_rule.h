// The seam between a study and the rule that ends its hopeless trials.

#ifndef KRIGER_STOPPING_STOPPING_RULE_H_
#define KRIGER_STOPPING_STOPPING_RULE_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/types/span.h"
#include "kriger/v1/config.pb.h"
#include "study/series.h"

namespace kriger::stopping {

// Another trial's objective so far.
struct Peer {
  // Not empty.
  const Series* curve = nullptr;
  // It ran to its own end, so it shows how long a trial is.
  bool finished = false;
};

// Does no I/O.
class StoppingRule {
 public:
  virtual ~StoppingRule() = default;

  // Why the trial with this curve should stop now, in words and numbers, or
  // nothing. A trial that may have made its last report is never stopped: it
  // has spent its compute, and may be saving its model.
  virtual std::optional<std::string> Judge(
      const Series& curve, absl::Span<const Peer> peers) const = 0;
};

// The rule that `spec` asks for, or null if early stopping is off.
std::unique_ptr<StoppingRule> MakeStoppingRule(
    const v1::HyperparameterSpec& spec);

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_STOPPING_RULE_H_
