// Sobol's indices of the model's median, by Monte Carlo.

#ifndef KRIGER_INSIGHT_IMPORTANCE_H_
#define KRIGER_INSIGHT_IMPORTANCE_H_

#include <vector>

#include "insight/domain.h"
#include "insight/jury.h"
#include "insight/metric_model.h"

namespace kriger::insight {

struct Importance {
  int parameter = 0;
  // The total index, and a 90% interval for it.
  double total = 0;
  double low = 0;
  double high = 0;
  // The first-order index.
  double alone = 0;
};

// One for each parameter that varies, the most important first; none if the
// model is flat over the domain.
//
// A conditional parameter has an effect only where it is active, and its parent
// shares in that effect, since it switches it on and off.
std::vector<Importance> RankParameters(const Domain& domain, MetricModel& model,
                                       Jury& jury);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_IMPORTANCE_H_
