#include "search/result_selection.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "base/numbers.h"

namespace kriger::search {
namespace {

// Moves the `count` indices with the lowest keys from `rest` to `chosen`, the
// lowest first.
template <typename Key>
void TakeLowest(int count, const Key& key, std::vector<int>& rest,
                std::vector<int>& chosen) {
  std::vector<std::pair<double, int>> keyed;
  keyed.reserve(rest.size());
  for (const int index : rest) keyed.emplace_back(key(index), index);
  std::ranges::partial_sort(keyed, keyed.begin() + count);
  rest.clear();
  for (int i = 0; i < std::ssize(keyed); ++i) {
    (i < count ? chosen : rest).push_back(keyed[i].second);
  }
}

// Moves the best quarter of `limit` to `chosen`, and as many of the very best's
// neighbours.
void TakeBest(const Encoding& encoding, const History& history, int limit,
              std::vector<int>& rest, std::vector<int>& chosen) {
  const auto trial = [&](int index) -> const Observation& {
    return *history.results()[index].observation;
  };
  const auto loss = [&](int index) {
    return trial(index).outcome == Observation::Outcome::kScored
               ? -trial(index).score
               : kInfinity;
  };
  TakeLowest(limit / 4, loss, rest, chosen);

  std::vector<double> best;
  encoding.AppendFeaturesOf(trial(chosen[0]).point, best);
  std::vector<double> features;
  const auto distance = [&](int index) {
    features.clear();
    encoding.AppendFeaturesOf(trial(index).point, features);
    return encoding.SquaredDistance(best.data(), features.data(), kInfinity);
  };
  TakeLowest(limit / 4, distance, rest, chosen);
}

}  // namespace

std::vector<int> SelectResults(const Encoding& encoding, const History& history,
                               int64_t count, int limit, const Goals* goals) {
  std::vector<int> rest(count);
  std::iota(rest.begin(), rest.end(), 0);
  if (count <= limit) return rest;

  std::vector<int> chosen;
  if (goals == nullptr || goals->is_plain()) {
    TakeBest(encoding, history, limit, rest, chosen);
  } else {
    const auto counts = [&](const Observation& trial) {
      return encoding.CanSuggest(trial.point);
    };
    const auto results = std::span(history.results()).first(count);
    chosen = Thinned(goals->Rank(results, limit / 2, counts).order, limit / 2);
    for (const int index : chosen) rest[index] = -1;
    std::erase(rest, -1);
  }
  std::ranges::sort(rest);
  const size_t sample = limit - chosen.size();
  for (size_t i = 0; i < sample; ++i) {
    chosen.push_back(rest[i * rest.size() / sample]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace kriger::search
