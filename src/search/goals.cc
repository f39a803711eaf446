#include "search/goals.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/numbers.h"

namespace kriger::search {

Goals::Goals(const v1::HyperparameterSpec& spec) : objectives_(1) {
  for (size_t index = 0; std::ssize(objectives_) < spec.metrics_size();) {
    objectives_.push_back({Quantity::Kind::kOtherObjective, index++});
  }
  for (const v1::MetricConstraint& limit : spec.metric_constraints()) {
    limits_.push_back({{Quantity::Kind::kLimited, limits_.size()},
                       limit.has_min_value() ? limit.min_value() : -kInfinity,
                       limit.has_max_value() ? limit.max_value() : kInfinity});
  }
}

bool Goals::IsComplete(const Observation& trial) const {
  const auto is_known = [&](const Quantity& quantity) {
    return !std::isnan(quantity.Of(trial));
  };
  return std::ranges::all_of(objectives_, is_known) &&
         std::ranges::all_of(limits_, is_known, &Limit::quantity);
}

bool Goals::IsFeasible(const Observation& trial) const {
  return trial.outcome == Observation::Outcome::kScored && IsComplete(trial) &&
         std::ranges::all_of(limits_, [&](const Limit& limit) {
           const double value = limit.quantity.Of(trial);
           return limit.least <= value && value <= limit.most;
         });
}

Goals::Ranking Goals::Rank(
    std::span<const History::Result> results, size_t wanted,
    const std::function<bool(const Observation&)>& counts) const {
  const size_t width = objectives_.size();
  std::vector<double> scores(results.size() * width);
  const auto scores_of = [&](int index) {
    return std::span(scores).subspan(index * width, width);
  };
  std::vector<int> rest;
  for (int index = 0; index < std::ssize(results); ++index) {
    const Observation& trial = *results[index].observation;
    if (!IsFeasible(trial)) continue;
    rest.push_back(index);
    for (size_t i = 0; i < width; ++i) {
      scores_of(index)[i] = objectives_[i].Of(trial);
    }
  }
  // In this order, nothing is dominated by what comes after it.
  std::ranges::stable_sort(rest, [&](int a, int b) {
    return std::ranges::lexicographical_compare(scores_of(b), scores_of(a));
  });

  Ranking ranking;
  std::vector<int>& order = ranking.order;
  while (!rest.empty() && order.size() < wanted) {
    const auto first = std::ssize(order);
    for (const int index : std::exchange(rest, {})) {
      const auto covers = [&](int leader) {
        return std::ranges::equal(scores_of(leader), scores_of(index),
                                  std::greater_equal());
      };
      if (std::any_of(order.rbegin(), order.rend() - first, covers)) {
        rest.push_back(index);
      } else if (counts(*results[index].observation)) {
        order.push_back(index);
      }
    }
    if (first == 0) ranking.front = order.size();
  }
  ranking.feasible = order.size();
  if (order.size() >= wanted) return ranking;

  std::vector<double> excesses = Excesses(results);
  for (const int index : order) excesses[index] = NAN;
  for (int index = 0; index < std::ssize(results); ++index) {
    if (!std::isnan(excesses[index])) rest.push_back(index);
  }
  std::ranges::stable_sort(rest, {}, [&](int index) {
    const double score = objectives_.front().Of(*results[index].observation);
    return std::pair(excesses[index], std::isnan(score) ? kInfinity : -score);
  });
  rest.resize(std::min(rest.size(), wanted - order.size()));
  order.insert(order.end(), rest.begin(), rest.end());
  return ranking;
}

std::vector<double> Goals::Excesses(
    std::span<const History::Result> results) const {
  std::vector<double> sums(results.size());
  std::vector<double> excesses(results.size());
  for (const auto& [quantity, least, most] : limits_) {
    double mean = std::numeric_limits<double>::min();
    for (size_t i = 0; i < results.size(); ++i) {
      const double value = quantity.Of(*results[i].observation);
      excesses[i] = std::isnan(value)
                        ? kInfinity
                        : std::max({least - value, value - most, 0.0});
      if (excesses[i] < kInfinity) {
        mean += excesses[i] / static_cast<double>(results.size());
      }
    }
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += excesses[i] / mean;
  }
  return sums;
}

std::vector<int> Thinned(std::span<const int> items, size_t count) {
  if (items.size() <= count) return {items.begin(), items.end()};
  std::vector<int> kept(count);
  for (size_t i = 0; i < count; ++i) {
    kept[i] = items[i * (items.size() - 1) / std::max<size_t>(count - 1, 1)];
  }
  return kept;
}

}  // namespace kriger::search
