#include "search/simple_searchers.h"

#include <utility>

#include "search/allowed_walk.h"
#include "search/points.h"

namespace kriger::search {

void GridSearcher::BeginBatch(const SuggestRequest& /*request*/) {
  if (removals_ != history().removals()) {
    removals_ = history().removals();
    first_unobserved_ = FirstPoint(space());
  }
  SkipTried(first_unobserved_);
  cursor_ = first_unobserved_;
}

std::optional<Point> GridSearcher::Next(Random& random) {
  SkipTried(cursor_);
  if (cursor_ || !space().is_constrained()) return cursor_;
  // The walk may have given up before a point that a search can find.
  return sampler().Untried(history(), random);
}

void GridSearcher::SkipTried(std::optional<Point>& point) {
  if (point && space().is_constrained()) {
    const Point start = *std::exchange(point, std::nullopt);
    AllowedWalk(space(), space().parents_first())
        .Run(start, AllowedWalk::kPatience, [&](const Point& allowed) {
          if (!history().Contains(allowed)) point = allowed;
          return !point;
        });
  }
  while (point && history().Contains(*point)) {
    if (!Advance(space(), *point)) point.reset();
  }
}

}  // namespace kriger::search
