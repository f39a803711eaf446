#include "search/training_set.h"

#include <algorithm>
#include <cmath>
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

// A smooth function cannot step from 1 to -1 without some error.
constexpr double kSurvivalNoise = 0.01;

// With fewer values than this, failures are most of what there is to go on.
constexpr int kLeastValues = 3;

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
  const auto trial = [&](size_t row) -> const Observation& {
    return *history.results()[selection[row]].observation;
  };
  std::vector<double> scores(selection.size());
  for (size_t row = 0; row < scores.size(); ++row) {
    scores[row] =
        trial(row).outcome == Outcome::kFailed ? NAN : trial(row).score;
  }
  gp::FailDiverged(scores);
  const auto is_value = [](double score) { return !std::isnan(score); };
  const bool sets_failures_apart =
      std::ranges::count_if(scores, is_value) >= kLeastValues;

  survival_.values.clear();
  survival_.extra_noise.assign(scores.size(), kSurvivalNoise);
  objective_ = {.holds_shortfalls = true};
  objective_rows_.clear();
  failed_inputs_.clear();
  scored_.clear();
  const size_t columns = encoding_.layout().columns();
  for (size_t row = 0; row < scores.size(); ++row) {
    const bool survived = is_value(scores[row]);
    const bool left_out = sets_failures_apart && !survived;
    const auto input =
        std::span(survival_.inputs).subspan(row * columns, columns);
    std::vector<double>& inputs = left_out ? failed_inputs_ : objective_.inputs;
    inputs.insert(inputs.end(), input.begin(), input.end());
    survival_.values.push_back(survived ? 1 : -1);
    if (left_out) continue;
    objective_rows_.push_back(static_cast<int>(row));
    objective_.values.push_back(scores[row]);
    objective_.extra_noise.push_back(
        trial(row).outcome == Outcome::kStoppedEarly ? kStoppedNoise : 0);
    scored_.push_back(survived && trial(row).outcome == Outcome::kScored);
  }
  CapStoppedTrials();
  return gp::ToShortfalls(objective_.values);
}

// A trial that was stopped as hopeless is among the worst quarter, whatever
// it showed last.
void TrainingSet::CapStoppedTrials() {
  std::vector<double>& scores = objective_.values;
  std::vector<double> finals;
  for (size_t row = 0; row < scores.size(); ++row) {
    if (scored_[row]) finals.push_back(scores[row]);
  }
  if (finals.empty()) return;
  const auto quartile = finals.begin() + (std::ssize(finals) - 1) / 4;
  std::ranges::nth_element(finals, quartile);
  for (size_t row = 0; row < scores.size(); ++row) {
    if (!scored_[row] && scores[row] > *quartile) scores[row] = *quartile;
  }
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
  survival_.inputs.resize(kept * encoding_.layout().columns());
  for (const int index : selection.subspan(kept)) {
    const History::Result& result = history.results()[index];
    fingerprints_.push_back(result.fingerprint);
    units_.push_back(encoding_.ToUnits(result.observation->point));
    encoding_.AppendFeatures(units_.back(), survival_.inputs);
  }
}

}  // namespace kriger::search
