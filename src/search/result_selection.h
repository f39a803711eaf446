// Which results a model sees, when there are too many.

#ifndef KRIGER_SEARCH_RESULT_SELECTION_H_
#define KRIGER_SEARCH_RESULT_SELECTION_H_

#include <cstdint>
#include <vector>

#include "search/encoding.h"
#include "search/goals.h"
#include "search/history.h"

namespace kriger::search {

// At most `limit` of the first `count` results, as ascending indices: the best,
// the neighbours of the very best, and an even sample of the others. That keeps
// detail where the search is and an outline of the rest, at a bounded cost.
// With `goals` that are not plain, half are the best by those.
std::vector<int> SelectResults(const Encoding& encoding, const History& history,
                               int64_t count, int limit, const Goals* goals);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_RESULT_SELECTION_H_
