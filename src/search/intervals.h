// Judges a constraint on a whole box of points at once.

#ifndef KRIGER_SEARCH_INTERVALS_H_
#define KRIGER_SEARCH_INTERVALS_H_

#include <span>

#include "study/constraints/expression.h"

namespace kriger::search {

// False only if `condition` holds at no point whose coordinates lie between
// those of `low` and `high`. NaN stands for a parameter that may be inactive.
bool MayHold(const constraints::Term& condition, std::span<const double> low,
             std::span<const double> high);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_INTERVALS_H_
