#include "search/training_set.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "gp/warp.h"

namespace kriger::search {
namespace {

using Outcome = Observation::Outcome;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The doubt about where a stopped trial would have ended, as a share of the
// targets' variance.
constexpr double kStoppedNoise = 0.1;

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

}  // namespace

std::vector<int> SelectResults(const Encoding& encoding, const History& history,
                               int64_t count, int limit) {
  std::vector<int> rest(count);
  std::iota(rest.begin(), rest.end(), 0);
  if (count <= limit) return rest;

  const auto trial = [&](int index) -> const Observation& {
    return *history.results()[index].observation;
  };
  const auto loss = [&](int index) {
    return trial(index).outcome == Outcome::kScored ? -trial(index).score
                                                    : kInfinity;
  };
  std::vector<int> chosen;
  TakeLowest(limit / 4, loss, rest, chosen);

  std::vector<double> best;
  encoding.AppendFeatures(encoding.ToUnits(trial(chosen[0]).point), best);
  std::vector<double> features;
  const auto distance = [&](int index) {
    features.clear();
    encoding.AppendFeatures(encoding.ToUnits(trial(index).point), features);
    return encoding.SquaredDistance(best.data(), features.data(), kInfinity);
  };
  TakeLowest(limit / 4, distance, rest, chosen);

  std::ranges::sort(rest);
  const size_t sample = limit - chosen.size();
  for (size_t i = 0; i < sample; ++i) {
    chosen.push_back(rest[i * rest.size() / sample]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

bool TrainingSet::Assign(const History& history,
                         std::span<const int> selection) {
  EncodeInputs(history, selection);
  scored_.clear();
  data_.targets.clear();
  data_.extra_noise.clear();
  std::vector<double> finals;
  for (const int index : selection) {
    const Observation& trial = *history.results()[index].observation;
    scored_.push_back(trial.outcome == Outcome::kScored);
    if (scored_.back()) finals.push_back(trial.score);
    data_.targets.push_back(trial.outcome == Outcome::kFailed
                                ? std::numeric_limits<double>::quiet_NaN()
                                : trial.score);
    data_.extra_noise.push_back(
        trial.outcome == Outcome::kStoppedEarly ? kStoppedNoise : 0);
  }
  if (!finals.empty()) {
    // A trial that was stopped as hopeless is not among the better half,
    // whatever it showed last.
    const auto median = finals.begin() + (std::ssize(finals) - 1) / 2;
    std::ranges::nth_element(finals, median);
    for (size_t row = 0; row < selection.size(); ++row) {
      if (!scored_[row] && data_.targets[row] > *median) {
        data_.targets[row] = *median;
      }
    }
  }
  return gp::WarpScores(data_.targets);
}

void TrainingSet::EncodeInputs(const History& history,
                               std::span<const int> selection) {
  size_t kept = 0;
  while (kept < std::min(selection.size(), fingerprints_.size()) &&
         fingerprints_[kept] ==
             history.results()[selection[kept]].fingerprint) {
    ++kept;
  }
  fingerprints_.resize(kept);
  units_.resize(kept);
  data_.inputs.resize(kept * encoding_.layout().columns());
  for (const int index : selection.subspan(kept)) {
    const History::Result& result = history.results()[index];
    fingerprints_.push_back(result.fingerprint);
    units_.push_back(encoding_.ToUnits(result.observation->point));
    encoding_.AppendFeatures(units_.back(), data_.inputs);
  }
}

}  // namespace kriger::search
