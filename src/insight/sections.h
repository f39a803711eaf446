// What the model predicts along one or two parameters, through a point.

#ifndef KRIGER_INSIGHT_SECTIONS_H_
#define KRIGER_INSIGHT_SECTIONS_H_

#include <span>
#include <vector>

#include "insight/metric_model.h"
#include "kriger/v1/insight.pb.h"

namespace kriger::insight {

// Up to `count` of a parameter's coordinates, ascending, evenly spread on its
// scale and with both ends.
std::vector<double> GridOf(const Parameter& parameter, int count);

// `through`, with `parameter` at each of these coordinates in turn.
std::vector<Units> Along(const SearchSpace& space, const Units& through,
                         int parameter, std::span<const double> coordinates);

// `through` has no NaN. For a parameter that is inactive there, its parents
// take values that make it active.
v1::Slice SliceOf(MetricModel& model, const Units& through, int parameter);
v1::Contour ContourOf(MetricModel& model, const Units& through, int x, int y);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_SECTIONS_H_
