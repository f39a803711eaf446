// Where each parameter's good values lie.

#ifndef KRIGER_INSIGHT_RANGES_H_
#define KRIGER_INSIGHT_RANGES_H_

#include <optional>

#include "insight/domain.h"
#include "insight/jury.h"
#include "insight/metric_model.h"
#include "kriger/v1/insight.pb.h"

namespace kriger::insight {

// Differences of shortfalls, by which a finding is worth making.
struct Margins {
  // Within this of the best, a value is as good.
  double good = 0;
  // A smaller gain is not worth more trials or a wider range.
  double gain = 0;
};

// They are shares of the way from the best to what a few random trials would
// reach, but no less than the model can tell. The model has a BestRow().
Margins MarginsOf(const Domain& domain, MetricModel& model);

// The values around the best at which the metric stays within the margin, the
// other parameters being at their best. None if no trial that can win has it.
std::optional<v1::ValueSet> GoodValues(MetricModel& model, int parameter,
                                       const Margins& margins);

// The bound beside which the best trial lies, or at which it would clearly
// gain, if the metric is still improving there beyond the jury's doubt. None
// that constraints or failures keep the trial from reaching.
v1::ParameterFinding::Bound PressedBound(const Domain& domain,
                                         MetricModel& model, Jury& jury,
                                         int parameter, const Margins& margins);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_RANGES_H_
