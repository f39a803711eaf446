#include "gp/boxes.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <utility>

namespace kriger::gp {
namespace {

// Widens the last box instead, if the two meet along the first objective.
void Append(Box box, std::vector<Box>& boxes) {
  const auto same_rest = [](const GridPoint& a, const GridPoint& b) {
    return std::equal(a.begin() + 1, a.end(), b.begin() + 1);
  };
  if (!boxes.empty() && boxes.back().high[0] == box.low[0] &&
      same_rest(boxes.back().low, box.low) &&
      same_rest(boxes.back().high, box.high)) {
    boxes.back().high[0] = box.high[0];
  } else {
    boxes.push_back(std::move(box));
  }
}

// Takes the part of `box` above `level` in `objective` out of it, if any is.
std::optional<Box> CutAbove(size_t objective, int level, Box& box) {
  if (level >= box.high[objective]) return std::nullopt;
  Box above = box;
  above.low[objective] = box.high[objective] = level;
  return above;
}

}  // namespace

// Sweeps down the last objective. Each point cuts the boxes that it reaches
// into, and what lies above it in that objective is safe from later points.
std::optional<std::vector<Box>> UndominatedBoxes(std::vector<GridPoint> front,
                                                 const GridPoint& top,
                                                 size_t most) {
  std::ranges::sort(front, [](const GridPoint& a, const GridPoint& b) {
    return a.back() != b.back() ? a.back() > b.back() : a > b;
  });
  const size_t last = top.size() - 1;
  std::vector<Box> closed;
  std::vector<Box> open = {{GridPoint(top.size()), top}};
  std::vector<Box> pieces;
  for (const GridPoint& point : front) {
    for (Box& box : std::exchange(open, {})) {
      if (!std::ranges::equal(box.low, point, std::less())) {
        Append(std::move(box), open);
        continue;
      }
      if (auto above = CutAbove(last, point[last], box)) {
        closed.push_back(*std::move(above));
      }
      for (size_t objective = 0; objective < last; ++objective) {
        if (auto above = CutAbove(objective, point[objective], box)) {
          pieces.push_back(*std::move(above));
        }
      }
      for (; !pieces.empty(); pieces.pop_back()) {
        Append(std::move(pieces.back()), open);
      }
    }
    if (closed.size() + open.size() > most) return std::nullopt;
  }
  std::ranges::move(open, std::back_inserter(closed));
  return closed;
}

}  // namespace kriger::gp
