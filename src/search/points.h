// Ways to reach points of a space without a model.

#ifndef KRIGER_SEARCH_POINTS_H_
#define KRIGER_SEARCH_POINTS_H_

#include <optional>

#include "search/history.h"
#include "search/random.h"
#include "study/search_space.h"

namespace kriger::search {

// Each parameter at its default value, or else in the middle of its range.
Point DefaultPoint(const SearchSpace& space);
bool HasDefaults(const SearchSpace& space);

// Every parameter at its lowest value.
Point FirstPoint(const SearchSpace& space);

// Steps through all points like an odometer, the last parameter turning
// fastest. A continuous parameter steps to the next double. After the last
// point it wraps around to the first and returns false.
bool Advance(const SearchSpace& space, Point& point);

// A random point, uniform on each parameter's scale, that is not in `history`.
// There is none only if the space is used up.
std::optional<Point> RandomUntriedPoint(const SearchSpace& space,
                                        const History& history, Random& random);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_POINTS_H_
