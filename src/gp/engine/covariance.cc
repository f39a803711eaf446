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
  term_variance_ = kernel.additive_variance / static_cast<double>(columns);
  sharpness_ = 0.1 * static_cast<double>(columns);
  largest_shares_ = scales_.square();
  largest_shares_.head(numeric_).setConstant(HUGE_VAL);
  if (inputs_.rows() < Padded(size_) || inputs_.cols() != columns) {
    inputs_.conservativeResize(CapacityFor(Padded(size_)), columns);
    points_.resize(kLanes, columns);
    additive_.resize(kLanes, inputs_.rows());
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
template <bool kAdditive>
void Covariance::SquaredDistances(Index tile, Panel& panel) const {
  for (Index pair = tile; pair < tile + kTile; pair += 2) {
    std::array<Lanes, 2> sums = {Lanes::Zero(), Lanes::Zero()};
    std::array<Lanes, 2> closenesses = sums;
    for (Index column = 0; column < scales_.size(); ++column) {
      for (int t = 0; t < 2; ++t) {
        const Lanes shares =
            Share(column, points_.col(column) - inputs_(pair + t, column));
        sums[t] += shares;
        if constexpr (kAdditive) closenesses[t] += Closeness(shares);
      }
    }
    for (int t = 0; t < 2; ++t) {
      panel.col(pair + t) = sums[t];
      if constexpr (kAdditive) additive_.col(pair + t) = closenesses[t];
    }
  }
}

namespace {

// Columns [begin, end) of a panel as one array.
auto Flat(Panel& panel, Index begin, Index end) {
  return Eigen::ArrayXd::MapAligned(panel.col(begin).data(),
                                    kLanes * (end - begin));
}

}  // namespace

void Covariance::Values(Index begin, Index end, Panel& panel) const {
  for (Index tile = begin; tile < end; tile += kTile) {
    SquaredDistances</*kAdditive=*/true>(tile, panel);
  }
  auto s = Flat(panel, begin, end);
  s = s.sqrt().min(kFarthest);
  s = variance_ * (1 + s * (1 + kThird * s)) * (-s).exp() +
      term_variance_ * Flat(additive_, begin, end);
  if (end > size_) panel.middleCols(size_, end - size_).setZero();
}

void Covariance::Slopes(Index begin, Index end, Panel& panel) const {
  for (Index tile = begin; tile < end; tile += kTile) {
    SquaredDistances</*kAdditive=*/false>(tile, panel);
  }
  auto s = Flat(panel, begin, end);
  s = s.sqrt().min(kFarthest);
  s = kThird * variance_ * (1 + s) * (-s).exp();
}

// A closeness c has the derivative 2 c (1 - c).
double Covariance::AddDerivatives(Index begin, Index end, const Panel& weights,
                                  const Panel& slopes,
                                  std::span<double> sums) const {
  Lanes additive = Lanes::Zero();
  for (Index column = 0; column < scales_.size(); ++column) {
    const Lanes points = points_.col(column);
    Lanes derivative = Lanes::Zero();
    for (Index i = begin; i < std::min(end, size_); ++i) {
      const Lanes shares = Share(column, points - inputs_(i, column));
      const Lanes c = Closeness(shares);
      additive += weights.col(i) * c;
      derivative += weights.col(i) *
                    (slopes.col(i) * shares + 2 * term_variance_ * c * (1 - c));
    }
    sums[column] += derivative.sum();
  }
  return term_variance_ * additive.sum();
}

void Covariance::ValuesAndSlopes(std::span<const double> point,
                                 Eigen::Ref<Eigen::ArrayXd> values,
                                 Eigen::Ref<Eigen::ArrayXd> slopes) const {
  auto& s = slopes;
  auto decay = Flat(additive_, 0, Padded(size_) / kLanes).head(size_);
  s.setZero();
  values.setZero();
  for (Index column = 0; column < scales_.size(); ++column) {
    const auto shares = Share(column, inputs_.col(column).head(size_) -
                                          point[column] * scales_[column]);
    s += shares;
    values += Closeness(shares);
  }
  s = s.sqrt().min(kFarthest);
  decay = variance_ * (-s).exp();
  values = term_variance_ * values + decay * (1 + s * (1 + kThird * s));
  slopes = decay * kThird * (1 + s);
}

void Covariance::Gradient(std::span<const double> point,
                          const Eigen::Ref<const Eigen::ArrayXd>& weights,
                          const Eigen::Ref<const Eigen::ArrayXd>& slopes,
                          std::span<double> gradient) const {
  std::ranges::fill(gradient, 0.0);
  for (Index column = 0; column < numeric_; ++column) {
    const auto differences =
        inputs_.col(column).head(size_) - point[column] * scales_[column];
    const auto additive_slopes = 2 * term_variance_ * sharpness_ *
                                 Closeness(differences.square()).square();
    gradient[column] =
        scales_[column] *
        (weights * (slopes + additive_slopes) * differences).sum();
  }
}

}  // namespace kriger::gp::engine
