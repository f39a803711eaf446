#ifndef KRIGER_STOPPING_MEDIAN_RULE_H_
#define KRIGER_STOPPING_MEDIAN_RULE_H_

#include <optional>
#include <string>
#include <utility>

#include "stopping/stopping_rule.h"
#include "study/objective.h"

namespace kriger::stopping {

// Stops a trial whose best value so far is worse than the median of the other
// trials' running means at the same step. Setting a best against means spares
// a trial that is merely noisy or a little behind.
class MedianRule : public StoppingRule {
 public:
  explicit MedianRule(Objective objective) : objective_(std::move(objective)) {}

  std::optional<std::string> Judge(const Series& curve,
                                   absl::Span<const Peer> peers) const override;

 private:
  Objective objective_;
};

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_MEDIAN_RULE_H_
