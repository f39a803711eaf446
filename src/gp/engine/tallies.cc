#include "gp/engine/tallies.h"

#include <algorithm>

namespace kriger::gp::engine {
namespace {

// Calls `take` with the place in the tally of each value that a sibling has.
template <typename Take>
void ForEachValue(const std::vector<Siblings>& groups,
                  std::span<const double> point, const Take& take) {
  Index first = 0;
  for (const auto& [members, values] : groups) {
    for (const auto& [column, value_of] : members) {
      const double level = point[column];
      if (0 <= level && level < values) {
        take(first + value_of[static_cast<size_t>(level)]);
      }
    }
    first += values;
  }
}

}  // namespace

void Tallies::SetInputs(const Kernel& kernel, std::span<const double> inputs,
                        Index unchanged) {
  groups_ = kernel.siblings;
  if (groups_.empty()) return;
  columns_ = std::ssize(kernel.lengthscales);
  size_ = std::ssize(inputs) / columns_;
  scale_ = kernel.sibling_variance / static_cast<double>(columns_);
  Index values = 0;
  for (const Siblings& group : groups_) values += group.values;
  if (tallies_.rows() < size_ || tallies_.cols() != values) {
    tallies_.conservativeResize(CapacityFor(size_), values);
    tally_.resize(values);
    values_.resize(tallies_.rows());
  }
  for (Index row = unchanged; row < size_; ++row) {
    Count(inputs.subspan(row * columns_));
    tallies_.row(row) = scale_ * tally_.transpose();
  }
}

void Tallies::Count(std::span<const double> point) {
  tally_.setZero();
  ForEachValue(groups_, point, [&](Index place) { ++tally_[place]; });
  Index first = 0;
  for (const Siblings& group : groups_) {
    auto counts = tally_.segment(first, group.values);
    counts -= counts.mean();
    first += group.values;
  }
}

double Tallies::OwnValue(std::span<const double> point) {
  if (groups_.empty()) return 0;
  Count(point);
  return scale_ * tally_.square().sum();
}

// An input's tally sums to 0 in each group, so the point's need not be centred.
// That leaves a term for each sibling, however many values there are.
void Tallies::AddValuesAt(std::span<const double> point,
                          Eigen::ArrayXd& values) const {
  ForEachValue(groups_, point, [&](Index place) {
    values.head(size_) += tallies_.col(place).head(size_);
  });
}

void Tallies::AddValues(std::span<const double> points, Index end,
                        Panel& panel) {
  const Index count = std::min(end, size_);
  for (Index lane = 0; lane < LanesOf(points); ++lane) {
    panel.row(lane).head(count) +=
        ValuesOfLane(points, lane).head(count).transpose();
  }
}

double Tallies::WeightedSum(std::span<const double> points, Index begin,
                            const Panel& weights) {
  const Index count = size_ - begin;
  double sum = 0;
  for (Index lane = 0; lane < LanesOf(points); ++lane) {
    sum += (weights.row(lane).segment(begin, count).transpose() *
            ValuesOfLane(points, lane).segment(begin, count))
               .sum();
  }
  return sum;
}

const Eigen::ArrayXd& Tallies::ValuesOfLane(std::span<const double> points,
                                            Index lane) {
  values_.head(size_).setZero();
  AddValuesAt(points.subspan(lane * columns_), values_);
  return values_;
}

Index Tallies::LanesOf(std::span<const double> points) const {
  return groups_.empty()
             ? 0
             : std::min<Index>(kLanes, std::ssize(points) / columns_);
}

}  // namespace kriger::gp::engine
