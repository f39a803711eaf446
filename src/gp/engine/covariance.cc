#include "gp/engine/covariance.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kriger::gp::engine {
namespace {

// Beyond this s the kernel is under 1e-40. Going on would only lead to
// subnormal products, which are many times slower.
constexpr double kFarthest = 100;

constexpr double kThird = 1.0 / 3;

}  // namespace

void Covariance::SetInputs(const Kernel& kernel, std::span<const double> inputs,
                           Index unchanged) {
  const Index columns = std::ssize(kernel.lengthscales);
  size_ = std::ssize(inputs) / columns;
  numeric_ = kernel.numeric_columns;
  variance_ = kernel.variance;
  scales_ =
      std::sqrt(5.0) / Eigen::ArrayXd::Map(kernel.lengthscales.data(), columns);
  if (inputs_.rows() < Padded(size_) || inputs_.cols() != columns) {
    inputs_.conservativeResize(CapacityFor(Padded(size_)), columns);
    points_.resize(kLanes, columns);
  }
  for (Index row = unchanged; row < size_; ++row) {
    inputs_.row(row) =
        Eigen::ArrayXd::Map(&inputs[row * columns], columns) * scales_;
  }
  inputs_.middleRows(size_, Padded(size_) - size_).setZero();
}

void Covariance::Load(std::span<const double> points) {
  const Index columns = scales_.size();
  const Index count = std::min<Index>(kLanes, std::ssize(points) / columns);
  for (Index lane = 0; lane < count; ++lane) {
    points_.row(lane) =
        Eigen::ArrayXd::Map(&points[lane * columns], columns) * scales_;
  }
  points_.bottomRows(kLanes - count).setZero();
}

// Differences are taken directly. Expanding them into a matrix product would
// cancel digits just where it matters, between neighbours.
void Covariance::SquaredDistances(Index tile, Panel& panel) const {
  std::array<Lanes, kTile> sums;
  for (Lanes& sum : sums) sum.setZero();
  for (Index column = 0; column < numeric_; ++column) {
    const Lanes points = points_.col(column);
    for (int t = 0; t < kTile; ++t) {
      sums[t] += (points - inputs_(tile + t, column)).square();
    }
  }
  for (Index column = numeric_; column < scales_.size(); ++column) {
    const Lanes points = points_.col(column);
    for (int t = 0; t < kTile; ++t) {
      sums[t] += CategoricalShare(column, points - inputs_(tile + t, column));
    }
  }
  for (int t = 0; t < kTile; ++t) panel.col(tile + t) = sums[t];
}

template <typename Function>
void Covariance::Fill(Index begin, Index end, const Function& of_distance,
                      Panel& panel) const {
  for (Index tile = begin; tile < end; tile += kTile) {
    SquaredDistances(tile, panel);
  }
  auto s = Eigen::ArrayXd::MapAligned(panel.col(begin).data(),
                                      kLanes * (end - begin));
  s = s.sqrt().min(kFarthest);
  s = of_distance(s);
  if (end > size_) panel.middleCols(size_, end - size_).setZero();
}

void Covariance::Values(Index begin, Index end, Panel& panel) const {
  const auto value = [variance = variance_](const auto& s) {
    return variance * (1 + s * (1 + kThird * s)) * (-s).exp();
  };
  Fill(begin, end, value, panel);
}

void Covariance::Slopes(Index begin, Index end, Panel& panel) const {
  const auto slope = [factor = kThird * variance_](const auto& s) {
    return factor * (1 + s) * (-s).exp();
  };
  Fill(begin, end, slope, panel);
}

void Covariance::AddWeightedShares(Index begin, Index end, const Panel& weights,
                                   std::span<double> sums) const {
  for (Index column = 0; column < scales_.size(); ++column) {
    const Lanes points = points_.col(column);
    std::array<Lanes, kTile> parts;
    for (Lanes& part : parts) part.setZero();
    for (Index tile = begin; tile < end; tile += kTile) {
      for (int t = 0; t < kTile; ++t) {
        const Lanes differences = points - inputs_(tile + t, column);
        if (column < numeric_) {
          parts[t] += weights.col(tile + t) * differences.square();
        } else {
          parts[t] +=
              weights.col(tile + t) * CategoricalShare(column, differences);
        }
      }
    }
    for (const Lanes& part : parts) sums[column] += part.sum();
  }
}

void Covariance::ValuesAndSlopes(std::span<const double> point,
                                 Eigen::Ref<Eigen::ArrayXd> values,
                                 Eigen::Ref<Eigen::ArrayXd> slopes) const {
  auto& s = slopes;
  s.setZero();
  for (Index column = 0; column < scales_.size(); ++column) {
    const auto differences =
        inputs_.col(column).head(size_) - point[column] * scales_[column];
    if (column < numeric_) {
      s += differences.square();
    } else {
      s += CategoricalShare(column, differences);
    }
  }
  s = s.sqrt().min(kFarthest);
  values = variance_ * (-s).exp();
  for (Index i = 0; i < size_; ++i) {
    const double decay = values[i];
    values[i] = decay * (1 + s[i] * (1 + kThird * s[i]));
    slopes[i] = decay * kThird * (1 + s[i]);
  }
}

void Covariance::Gradient(
    std::span<const double> point,
    const Eigen::Ref<const Eigen::ArrayXd>& weighted_slopes,
    std::span<double> gradient) const {
  std::ranges::fill(gradient, 0.0);
  for (Index column = 0; column < numeric_; ++column) {
    const auto differences = inputs_.col(column).head(weighted_slopes.size()) -
                             point[column] * scales_[column];
    gradient[column] = scales_[column] * (weighted_slopes * differences).sum();
  }
}

}  // namespace kriger::gp::engine
