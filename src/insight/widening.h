// Proposes a wider range for a parameter.

#ifndef KRIGER_INSIGHT_WIDENING_H_
#define KRIGER_INSIGHT_WIDENING_H_

#include <optional>
#include <string>

#include "kriger/v1/insight.pb.h"
#include "study/parameter.h"

namespace kriger::insight {

struct Widening {
  double bound = 0;
  // KEY=VALUE, for `kriger update --set`.
  std::string assignment;
};

// Moves a bound of a number out by about half of its range, in keeping with its
// scale and its steps. No bound reaches or crosses 0, and a fraction's stays
// within 1, for few scripts would accept that. None if that leaves no room.
std::optional<Widening> Widen(const Parameter& parameter,
                              v1::ParameterFinding::Bound bound);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_WIDENING_H_
