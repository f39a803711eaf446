#include "stopping/stopping_rule.h"

#include "stopping/median_rule.h"
#include "study/objective.h"

namespace kriger::stopping {

std::unique_ptr<StoppingRule> MakeStoppingRule(
    const v1::HyperparameterSpec& spec) {
  if (!spec.enable_trial_early_stopping()) return nullptr;
  return std::make_unique<MedianRule>(Objective(spec));
}

}  // namespace kriger::stopping
