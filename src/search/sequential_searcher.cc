#include "search/sequential_searcher.h"

#include <utility>

#include "search/points.h"
#include "study/criteria.h"

namespace kriger::search {

SequentialSearcher::SequentialSearcher(const v1::HyperparameterSpec& spec)
    : space_(spec),
      seed_(Mix(spec.seed(), 0)),
      is_time_aware_(IsTimeAware(spec)),
      sampler_(space_) {
  if (HasDefaults(space_)) {
    Random random(0);
    defaults_ = sampler_.Nearest(DefaultPoint(space_), random);
  }
}

void SequentialSearcher::Observe(const Observation& observation) {
  if (is_time_aware_ || !observation.seconds) {
    history_.Observe(observation);
    return;
  }
  // So that a clock has no say in when the model is fitted.
  Observation timeless = observation;
  timeless.seconds.reset();
  history_.Observe(timeless);
}

std::vector<Point> SequentialSearcher::Suggest(const SuggestRequest& request) {
  std::vector<Point> points;
  BeginBatch(request);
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
