#ifndef KRIGER_INSIGHT_DOMAIN_H_
#define KRIGER_INSIGHT_DOMAIN_H_

#include <vector>

#include "insight/failures.h"
#include "insight/sample.h"
#include "search/random.h"

namespace kriger::insight {

// The part of the space that findings speak of: what the parameterConstraints
// allow, less the regions in which nearly all trials fail. The model knows
// nothing of the rest.
class Domain {
 public:
  // The sample must outlive it, and has rows.
  Domain(const Sample& sample, std::vector<FailureRegion> failures);

  bool Contains(const Units& units) const;

  // Points spread evenly over it, on each parameter's scale. There are none if
  // it has no trial and none can be found.
  std::vector<Units> Draw(int count, search::Random& random) const;

 private:
  std::vector<Units> Hypercube(int count, search::Random& random) const;
  Units Wander(Units units, search::Random& random) const;

  const Sample& sample_;
  std::vector<FailureRegion> failures_;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_DOMAIN_H_
