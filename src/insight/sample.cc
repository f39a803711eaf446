#include "insight/sample.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/numbers.h"
#include "gp/warp.h"
#include "insight/statistics.h"
#include "study/objective.h"

namespace kriger::insight {
namespace {

// How many rows show what a typical value is.
constexpr size_t kLeastTypicalRows = 7;
constexpr size_t kMostTypicalRows = 31;

bool HasValue(const Result& result) {
  return result.kind != Result::Kind::kFailed && std::isfinite(result.value);
}

}  // namespace

bool IsInside(const SearchSpace& space, const Point& point) {
  for (const int index : space.parents_first()) {
    const double coordinate = point[index];
    if (std::isnan(coordinate)) {
      if (space.IsActive(index, point)) return false;
      continue;
    }
    const Parameter& parameter = space.parameters()[index];
    if (coordinate < parameter.FromUnit(0) ||
        coordinate > parameter.FromUnit(1)) {
      return false;
    }
  }
  return true;
}

Sample::Sample(Evidence evidence)
    : evidence_(std::move(evidence)),
      space_(evidence_.spec),
      encoding_(space_) {
  KeepResultsInside();
  const double direction = ChooseDirection();
  FailDiverged(direction);
  for (const Result& result : evidence_.results) {
    if (!HasValue(result)) continue;
    rows_.push_back({&result, encoding_.ToUnits(result.point)});
    encoding_.AppendFeatures(rows_.back().units, features_);
  }
  SetShortfalls(direction);
  ranking_ = AllRows();
  std::erase_if(ranking_, [&](int row) { return !rows_[row].CanWin(); });
  std::ranges::stable_sort(ranking_, {},
                           [&](int row) { return rows_[row].shortfall; });
}

void Sample::KeepResultsInside() {
  results_outside_ = static_cast<int>(std::erase_if(
      evidence_.results,
      [&](const Result& result) { return !IsInside(space_, result.point); }));
}

double Sample::ChooseDirection() {
  v1::HyperparameterSpec aim;
  aim.set_goal(evidence_.spec.goal());
  has_goal_ = evidence_.metric == evidence_.spec.hyperparameter_metric_tag();
  for (const v1::MetricSpec& objective : evidence_.spec.metrics()) {
    if (objective.metric_id() != evidence_.metric) continue;
    has_goal_ = true;
    aim.set_goal(objective.goal());
  }
  if (has_goal_) return Objective(aim).Score(1);

  std::vector<double> values;
  for (const Result& result : evidence_.results) {
    if (HasValue(result)) values.push_back(result.value);
  }
  return !values.empty() && Mean(values) < Quantile(values, 0.5) ? 1 : -1;
}

void Sample::FailDiverged(double direction) {
  std::vector<double> scores;
  scores.reserve(evidence_.results.size());
  for (const Result& result : evidence_.results) {
    scores.push_back(HasValue(result) ? direction * result.value : NAN);
  }
  gp::FailDiverged(scores);
  for (size_t i = 0; i < scores.size(); ++i) {
    Result& result = evidence_.results[i];
    if (!HasValue(result) || !std::isnan(scores[i])) continue;
    result.kind = Result::Kind::kFailed;
    result.reason = evidence_.metric + " diverged";
  }
}

// The search crowds its trials around the best, so their median says little of
// the space. That of the earliest does, or of a few which lie far apart, though
// those may differ only in idle parameters. The worse of the two counts.
void Sample::SetShortfalls(double direction) {
  if (rows_.empty()) return;
  const auto score = [&](const Row& row) {
    return direction * row.result->value;
  };
  // No forecast passes the best final value.
  const double best =
      score(*std::ranges::max_element(rows_, {}, [&](const Row& row) {
        return std::pair(row.is_final(), score(row));
      }));
  std::vector<int> worse = AllRows();
  std::erase_if(worse,
                [&](int row) { return score(rows_[row]) / 2 >= best / 2; });
  if (worse.empty()) {
    scale_ = MetricScale(direction * best, direction * best == 0 ? 1 : 0);
    return;
  }
  std::vector<int> spread;
  AddFarthest(worse,
              std::clamp(rows_.size() / 5, kLeastTypicalRows, kMostTypicalRows),
              spread);
  const auto median_of = [&](std::span<const int> rows) {
    std::vector<double> scores;
    scores.reserve(rows.size());
    for (const int row : rows) scores.push_back(score(rows_[row]));
    return Quantile(std::move(scores), 0.5);
  };
  const auto earliest =
      std::span(worse).first(std::min(worse.size(), kLeastTypicalRows));
  scale_ =
      MetricScale(direction * best,
                  direction * std::min(median_of(spread), median_of(earliest)));
  for (const int row : worse) {
    rows_[row].shortfall = scale_.Shortfall(rows_[row].result->value);
  }
}

std::vector<int> Sample::AllRows() const {
  std::vector<int> all(rows_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::span<const double> Sample::Features(int row) const {
  const size_t columns = encoding_.layout().columns();
  return std::span(features_).subspan(row * columns, columns);
}

double Sample::SquaredDistance(int row, int other) const {
  return encoding_.SquaredDistance(Features(row).data(), Features(other).data(),
                                   kInfinity);
}

bool Sample::Varies(std::span<const int> rows) const {
  return std::ranges::any_of(rows, [&](int row) {
    return rows_[row].shortfall != rows_[rows.front()].shortfall;
  });
}

bool Sample::has_infeasible() const {
  return std::ranges::any_of(
      rows_, [](const Row& row) { return !row.result->is_feasible; });
}

void Sample::AddNearest(int centre, std::span<const int> candidates,
                        size_t count, std::vector<int>& chosen) const {
  std::vector<std::pair<double, int>> by_distance;
  by_distance.reserve(candidates.size());
  for (const int row : candidates) {
    by_distance.emplace_back(SquaredDistance(centre, row), row);
  }
  std::ranges::sort(by_distance);
  for (const auto& [distance, row] : by_distance) {
    if (chosen.size() >= count) break;
    if (std::ranges::count(chosen, row) == 0) chosen.push_back(row);
  }
}

void Sample::AddFarthest(std::span<const int> candidates, size_t count,
                         std::vector<int>& chosen) const {
  // Each step compares with every candidate, so a huge study is thinned out.
  constexpr size_t kMostCandidates = 2000;
  const size_t kept = std::min(candidates.size(), kMostCandidates);
  struct Candidate {
    int row;
    double clearance;
  };
  std::vector<Candidate> left;
  left.reserve(kept);
  for (size_t i = 0; i < kept; ++i) {
    left.push_back({candidates[i * candidates.size() / kept], kInfinity});
  }
  for (size_t seen = 0; chosen.size() < count;) {
    for (; seen < chosen.size(); ++seen) {
      const int taken = chosen[seen];
      std::erase_if(left, [&](const Candidate& of) { return of.row == taken; });
      for (auto& [row, clearance] : left) {
        clearance = std::min(clearance, encoding_.SquaredDistance(
                                            Features(row).data(),
                                            Features(taken).data(), clearance));
      }
    }
    if (left.empty()) return;
    chosen.push_back(
        std::ranges::max_element(left, {}, &Candidate::clearance)->row);
  }
}

Units Sample::Complete(Units units) const {
  for (size_t index = 0; index < units.size(); ++index) {
    if (!std::isnan(units[index])) continue;
    const auto best = std::ranges::find_if(ranking_, [&](int row) {
      return !std::isnan(rows_[row].units[index]);
    });
    units[index] = best == ranking_.end() ? 0.5 : rows_[*best].units[index];
  }
  return units;
}

}  // namespace kriger::insight
