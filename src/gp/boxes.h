// The region that a Pareto front leaves undominated, as boxes.

#ifndef KRIGER_GP_BOXES_H_
#define KRIGER_GP_BOXES_H_

#include <cstddef>
#include <optional>
#include <vector>

namespace kriger::gp {

// A place on a grid: for each objective a level from 0, higher being better.
using GridPoint = std::vector<int>;

struct Box {
  GridPoint low;
  GridPoint high;
};

// Disjoint boxes that cover all between 0 and `top` that no point of `front`
// dominates, or nothing if that takes more than `most`. With n points it takes
// n + 1 boxes for two objectives, and about 2n for three.
std::optional<std::vector<Box>> UndominatedBoxes(std::vector<GridPoint> front,
                                                 const GridPoint& top,
                                                 size_t most);

}  // namespace kriger::gp

#endif  // KRIGER_GP_BOXES_H_
