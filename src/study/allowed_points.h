// Finds points that meet a space's parameterConstraints.

#ifndef KRIGER_STUDY_ALLOWED_POINTS_H_
#define KRIGER_STUDY_ALLOWED_POINTS_H_

#include <cstdint>
#include <optional>

#include "study/search_space.h"

namespace kriger {

// `start` if it is allowed. Otherwise an allowed point that a local search
// reaches from there within about `effort` evaluations, by changing only
// parameters of broken constraints. A few hundred solve most problems,
// equalities included. `start` is a valid point.
std::optional<Point> FindAllowedPoint(const SearchSpace& space,
                                      const Point& start, uint64_t seed,
                                      int effort);

struct Witness {
  std::optional<Point> point;
  // Without a point: whether every combination of values has been ruled out.
  bool is_proven = false;
};

// Looks hard for any allowed point, and always finds the same. Validation
// refuses a space for which this fails, which takes about a second.
Witness SeekAllowedPoint(const SearchSpace& space);

}  // namespace kriger

#endif  // KRIGER_STUDY_ALLOWED_POINTS_H_
