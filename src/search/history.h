// The observations, in an order that does not depend on how they arrived.

#ifndef KRIGER_SEARCH_HISTORY_H_
#define KRIGER_SEARCH_HISTORY_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "search/searcher.h"

namespace kriger::search {

class History {
 public:
  // A trial that ended and teaches something.
  struct Result {
    const Observation* observation;
    // A hash of the trial's id, point, outcome and measures.
    uint64_t fingerprint;
  };

  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  void Observe(const Observation& observation);
  void Forget(int64_t trial_id);

  // While a batch is chosen, its earlier points count as pending trials.
  void Reserve(const Point& point);
  void ReleaseReserved();

  // Trials of every outcome, and reserved points.
  int64_t size() const { return std::ssize(trials_) + std::ssize(reserved_); }
  bool Contains(const Point& point) const;

  // In the order in which they ended.
  const std::vector<Result>& results() const { return results_; }

  // A hash of the first `count` results.
  uint64_t Digest(int64_t count) const;

  // By trial id, followed by the reserved points.
  std::vector<const Point*> Pending() const;

  int64_t CountPending() const {
    return std::ssize(pending_) + std::ssize(reserved_);
  }

  // Rises whenever an observed point stops being contained.
  int64_t removals() const { return removals_; }

 private:
  // A point's bits, with one spelling each of zero and NaN.
  using Key = std::vector<uint64_t>;
  static Key KeyOf(const Point& point);

  // Returns whether that was the point's last use.
  bool Uncount(const Point& point);
  std::vector<Result>::iterator PlaceOf(const Observation& observation);
  void ForgetDigestsFrom(std::vector<Result>::iterator changed);

  std::map<int64_t, Observation> trials_;
  std::map<int64_t, const Point*> pending_;
  std::vector<Result> results_;
  // Digest(0), Digest(1) and so on, as far as they are known.
  mutable std::vector<uint64_t> digests_ = {0};
  std::vector<Point> reserved_;
  absl::flat_hash_map<Key, int> uses_;
  int64_t removals_ = 0;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_HISTORY_H_
