#ifndef KRIGER_SEARCH_PAST_WINNERS_H_
#define KRIGER_SEARCH_PAST_WINNERS_H_

#include <vector>

#include "search/encoding.h"
#include "search/goals.h"
#include "search/past_models.h"

namespace kriger::search {

// The best points of earlier studies, brought into the space and clearly apart:
// each study's first, then each one's second, and so on. Some may break the
// parameterConstraints. `past` models the first objective.
std::vector<Point> PastWinners(const Encoding& encoding, const Goals& goals,
                               PastModels& past);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_PAST_WINNERS_H_
