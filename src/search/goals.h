// A study's objectives and limits, and which results lead by them.

#ifndef KRIGER_SEARCH_GOALS_H_
#define KRIGER_SEARCH_GOALS_H_

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kriger/v1/config.pb.h"
#include "search/history.h"
#include "search/quantity.h"

namespace kriger::search {

class Goals {
 public:
  struct Limit {
    Quantity quantity;
    // Either may be infinite.
    double least;
    double most;
  };

  // Indices of results.
  struct Ranking {
    // The Pareto front of the feasible ones, by falling first objective. Then
    // the front of the rest, and so on; then the nearest to being feasible.
    std::vector<int> order;
    // How many are on the first front, and on any.
    size_t front = 0;
    size_t feasible = 0;
  };

  explicit Goals(const v1::HyperparameterSpec& spec);

  const std::vector<Quantity>& objectives() const { return objectives_; }
  const std::vector<Limit>& limits() const { return limits_; }
  // Whether the first objective is all there is.
  bool is_plain() const { return objectives_.size() == 1 && limits_.empty(); }

  // Whether the trial has a value for each objective and limit.
  bool IsComplete(const Observation& trial) const;
  // Whether it also ran to its end, and within the limits.
  bool IsFeasible(const Observation& trial) const;

  // Ranks whole fronts, and in all at least `wanted` results if there are as
  // many. Only those for which `counts` holds can be on a front.
  Ranking Rank(std::span<const History::Result> results, size_t wanted,
               const std::function<bool(const Observation&)>& counts) const;

 private:
  // How far each result is from being feasible, in the limits' mean excesses.
  std::vector<double> Excesses(std::span<const History::Result> results) const;

  std::vector<Quantity> objectives_;
  std::vector<Limit> limits_;
};

// At most `count` of `items`, evenly spread, with the first and the last.
std::vector<int> Thinned(std::span<const int> items, size_t count);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_GOALS_H_
