#ifndef KRIGER_INSIGHT_JURY_H_
#define KRIGER_INSIGHT_JURY_H_

#include <vector>

#include "gp/backend.h"
#include "insight/metric_model.h"

namespace kriger::insight {

// Models that are each fitted to a random half of `model`'s rows. A half's
// estimate strays from the whole's about as far as that does from the truth, so
// they tell how sure a finding is, doubt about the hyperparameters included.
//
// There is at least one, as the model's values differ.
using Jury = std::vector<MetricModel>;
Jury MakeJury(const MetricModel& model, const gp::Backend& backend);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_JURY_H_
