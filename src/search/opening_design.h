// The first trials of a study, which no model chooses.

#ifndef KRIGER_SEARCH_OPENING_DESIGN_H_
#define KRIGER_SEARCH_OPENING_DESIGN_H_

#include <cstdint>

#include "search/encoding.h"
#include "search/random.h"

namespace kriger::search {

// More have been found to waste small budgets, whatever the number of
// parameters.
inline constexpr int kDesignPoints = 5;

// Point 0 is the defaults or the centre. The others form a Latin hypercube:
// each parameter has one of them in each part of its range. `seed` is the
// study's.
Point DesignPoint(const Encoding& encoding, uint64_t seed, int64_t index,
                  Random& random);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_OPENING_DESIGN_H_
