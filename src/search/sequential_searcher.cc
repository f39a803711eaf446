#include "search/sequential_searcher.h"

#include <utility>

#include "search/points.h"

namespace kriger::search {

SequentialSearcher::SequentialSearcher(const v1::HyperparameterSpec& spec)
    : space_(spec), seed_(Mix(spec.seed(), 0)) {
  if (HasDefaults(space_)) defaults_ = DefaultPoint(space_);
}

std::vector<Point> SequentialSearcher::Suggest(const SuggestRequest& request) {
  std::vector<Point> points;
  BeginBatch(request.count);
  for (int i = 0; i < request.count; ++i) {
    Random random(Mix(seed_, request.next_trial_id + i));
    remaining_trials_ = request.remaining_trials - i;
    std::optional<Point> point =
        defaults_ && !history_.Contains(*defaults_) ? defaults_ : Next(random);
    if (!point) break;
    history_.Reserve(*point);
    points.push_back(*std::move(point));
  }
  history_.ReleaseReserved();
  return points;
}

}  // namespace kriger::search
