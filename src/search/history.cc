#include "search/history.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "search/random.h"

namespace kriger::search {
namespace {

using Outcome = Observation::Outcome;

uint64_t BitsOf(double value) {
  return std::isnan(value) ? ~uint64_t{0}
                           : std::bit_cast<uint64_t>(value + 0.0);
}

bool IsResult(const Observation& observation) {
  return observation.outcome != Outcome::kPending &&
         observation.outcome != Outcome::kUninformative;
}

uint64_t Fingerprint(const Observation& observation) {
  uint64_t hash =
      Mix(observation.trial_id, static_cast<uint64_t>(observation.outcome));
  if (observation.outcome != Outcome::kFailed) {
    hash = Mix(hash, BitsOf(observation.score));
    hash = Mix(hash, BitsOf(observation.optimistic_score.value_or(NAN)));
  }
  for (const auto* values : {&observation.point, &observation.other_scores,
                             &observation.limited_values}) {
    for (const double value : *values) hash = Mix(hash, BitsOf(value));
  }
  if (observation.seconds) hash = Mix(hash, BitsOf(*observation.seconds));
  return hash;
}

}  // namespace

History::Key History::KeyOf(const Point& point) {
  Key key(point.size());
  std::ranges::transform(point, key.begin(), BitsOf);
  return key;
}

void History::Observe(const Observation& observation) {
  // Counted first, so that a trial that keeps its point is no removal.
  ++uses_[KeyOf(observation.point)];
  Forget(observation.trial_id);
  Observation& stored = trials_[observation.trial_id] = observation;
  if (stored.outcome == Outcome::kPending) {
    pending_[stored.trial_id] = &stored.point;
  } else if (IsResult(stored)) {
    if (!std::isfinite(stored.score)) stored.outcome = Outcome::kFailed;
    if (!std::isfinite(stored.optimistic_score.value_or(0)))
      stored.optimistic_score.reset();
    ForgetDigestsFrom(
        results_.insert(PlaceOf(stored), {&stored, Fingerprint(stored)}));
  }
}

void History::Forget(int64_t trial_id) {
  const auto found = trials_.find(trial_id);
  if (found == trials_.end()) return;
  if (IsResult(found->second)) {
    ForgetDigestsFrom(results_.erase(PlaceOf(found->second)));
  }
  if (Uncount(found->second.point)) ++removals_;
  pending_.erase(trial_id);
  trials_.erase(found);
}

void History::Reserve(const Point& point) {
  ++uses_[KeyOf(point)];
  reserved_.push_back(point);
}

void History::ReleaseReserved() {
  for (const Point& point : reserved_) Uncount(point);
  reserved_.clear();
}

bool History::Contains(const Point& point) const {
  return uses_.contains(KeyOf(point));
}

uint64_t History::Digest(int64_t count) const {
  while (std::ssize(digests_) <= count) {
    digests_.push_back(
        Mix(digests_.back(), results_[digests_.size() - 1].fingerprint));
  }
  return digests_[count];
}

void History::ForgetDigestsFrom(std::vector<Result>::iterator changed) {
  digests_.resize(
      std::min<size_t>(digests_.size(), changed - results_.begin() + 1));
}

std::vector<const Point*> History::Pending() const {
  std::vector<const Point*> points;
  points.reserve(pending_.size() + reserved_.size());
  for (const auto& [id, point] : pending_) points.push_back(point);
  for (const Point& point : reserved_) points.push_back(&point);
  return points;
}

bool History::Uncount(const Point& point) {
  const auto found = uses_.find(KeyOf(point));
  if (--found->second > 0) return false;
  uses_.erase(found);
  return true;
}

std::vector<History::Result>::iterator History::PlaceOf(
    const Observation& observation) {
  const auto order = [](const Observation& of) {
    return std::pair(of.end_order, of.trial_id);
  };
  return std::ranges::lower_bound(
      results_, order(observation), {},
      [&](const Result& result) { return order(*result.observation); });
}

}  // namespace kriger::search
