// Finds the parts of the space in which trials fail.

#ifndef KRIGER_INSIGHT_FAILURES_H_
#define KRIGER_INSIGHT_FAILURES_H_

#include <string>
#include <vector>

#include "insight/evidence.h"
#include "kriger/v1/insight.pb.h"
#include "study/search_space.h"

namespace kriger::insight {

// A parameter is active, and its coordinate lies from `low` to `high`. One of
// them is infinite, unless both are the same category.
struct Condition {
  int parameter = 0;
  double low = 0;
  double high = 0;

  bool Holds(const Point& point) const {
    return low <= point[parameter] && point[parameter] <= high;
  }
};

struct FailureRegion {
  std::vector<Condition> conditions;
  v1::FailureRegion description;

  bool Contains(const Point& point) const;
};

// Up to three regions of one or two conditions, the clearest first. Each has
// more failures than chance explains, allowing for how many regions were tried.
std::vector<FailureRegion> FindFailureRegions(
    const SearchSpace& space, const std::vector<Result>& results);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_FAILURES_H_
