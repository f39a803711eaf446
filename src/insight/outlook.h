// Whether more trials are likely to help.

#ifndef KRIGER_INSIGHT_OUTLOOK_H_
#define KRIGER_INSIGHT_OUTLOOK_H_

#include "insight/domain.h"
#include "insight/metric_model.h"
#include "insight/ranges.h"
#include "kriger/v1/insight.pb.h"

namespace kriger::insight {

// What can be said without a model that explains the results.
v1::Outlook OutlookWithoutModel(const Sample& sample);

// Weighs what the latest trials have gained, and what the model expects of the
// most promising point. The model has a BestRow().
v1::Outlook OutlookOf(const Domain& domain, MetricModel& model,
                      const Margins& margins);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_OUTLOOK_H_
