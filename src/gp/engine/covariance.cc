#include "gp/engine/covariance.h"

#include <algorithm>
#include <cmath>

#include "gp/engine/decay.h"

namespace kriger::gp::engine {
namespace {

constexpr double kThird = 1.0 / 3;

// A product of this many denominators cannot overflow.
constexpr Index kFractionsPerDivision = 16;

// Replaces s^2 by the sum of both parts. The compiler vectorizes these loops.
void ToValues(double variance, double term_variance, Index count,
              const double* __restrict closeness, double* __restrict values) {
  for (Index i = 0; i < count; ++i) {
    const double s = std::sqrt(values[i]);
    values[i] = variance * (1 + s * (1 + kThird * s)) * Decay(s) +
                term_variance * closeness[i];
  }
}

// Replaces s^2 by the slope.
void ToSlopes(double variance, Index count, double* slopes) {
  for (Index i = 0; i < count; ++i) {
    const double s = std::sqrt(slopes[i]);
    slopes[i] = kThird * variance * (1 + s) * Decay(s);
  }
}

}  // namespace

void Covariance::SetInputs(const Kernel& kernel, std::span<const double> inputs,
                           Index unchanged) {
  const Index columns = std::ssize(kernel.lengthscales);
  size_ = std::ssize(inputs) / columns;
  numeric_ = kernel.numeric_columns;
  variance_ = kernel.variance;
  scales_ =
      std::sqrt(5.0) / Eigen::ArrayXd::Map(kernel.lengthscales.data(), columns);
  bends_ = Eigen::ArrayXd::Map(kernel.bends.data(), std::ssize(kernel.bends));
  term_variance_ = kernel.additive_variance / static_cast<double>(columns);
  sharpness_ = 0.1 * static_cast<double>(columns);
  if (input_rows_.rows() < Padded(size_) || input_rows_.cols() != columns) {
    const Index capacity = CapacityFor(Padded(size_));
    input_rows_.conservativeResize(capacity, columns);
    input_columns_.conservativeResize(columns, capacity);
    points_.resize(kLanes, columns);
    point_slopes_.resize(capacity);
    scratch_.resize(kLanes, capacity);
  }
  for (Index row = unchanged; row < Padded(size_); ++row) {
    for (Index column = 0; column < columns; ++column) {
      input_rows_(row, column) = input_columns_(column, row) =
          row < size_ ? Place(column, inputs[row * columns + column]) : 0;
    }
  }
}

void Covariance::Load(std::span<const double> points) {
  const Index count = std::min<Index>(kLanes, std::ssize(points) / columns());
  if (count < kLanes) points_.setZero();
  for (Index lane = 0; lane < count; ++lane) {
    for (Index column = 0; column < columns(); ++column) {
      points_(lane, column) = Place(column, points[lane * columns() + column]);
    }
  }
}

// Differences are taken directly: expanding them into a matrix product would
// cancel digits just where it matters, between neighbours. The fractions are
// put over a common denominator, as dividing takes ten times a multiplication.
template <typename Differences>
inline void Covariance::Compare(const Differences& differences, Lanes& squared,
                                Lanes& closeness) const {
  squared.setZero();
  closeness.setZero();
  for (Index first = 0; first < columns(); first += kFractionsPerDivision) {
    Lanes numerator = Lanes::Zero();
    Lanes denominator = Lanes::Ones();
    const Index end = std::min(first + kFractionsPerDivision, columns());
    for (Index column = first; column < end; ++column) {
      const Lanes share = Share(column, differences(column));
      const Lanes divisor = 1 + sharpness_ * share;
      squared += share;
      numerator = numerator * divisor + denominator;
      denominator *= divisor;
    }
    closeness += numerator / denominator;
  }
}

[[gnu::flatten]] void Covariance::Values(Index end, Panel& panel) {
  const Index count = std::min(end, size_);
  for (Index i = 0; i < count; ++i) {
    const double* const input = &input_columns_(0, i);
    Lanes squared;
    Lanes closeness;
    Compare([&](Index column) { return points_.col(column) - input[column]; },
            squared, closeness);
    panel.col(i) = squared;
    scratch_.col(i) = closeness;
  }
  ToValues(variance_, term_variance_, kLanes * count, scratch_.data(),
           panel.data());
  panel.middleCols(count, end - count).setZero();
}

// A closeness c = 1 / (1 + h share) has the derivative 2 h share c^2. A bent x
// has the derivative x (1 - x), so the difference of x and x' grows at the rate
// 1 - x - x' where a lengthscale shrinks it at the rate 1.
[[gnu::flatten]] void Covariance::AddDerivatives(Index begin,
                                                 const Panel& weights,
                                                 Likelihood& likelihood) {
  // Inputs are taken in pairs, to share a division. Padding has no weight.
  const Index end = size_ + size_ % 2;
  Panel& slopes = scratch_;
  for (Index i = begin; i < end; ++i) {
    Lanes squared = Lanes::Zero();
    for (Index column = 0; column < columns(); ++column) {
      squared += Share(column, points_.col(column) - input_columns_(column, i));
    }
    slopes.col(i) = squared;
  }
  ToSlopes(variance_, kLanes * (end - begin), slopes.col(begin).data());

  const double factor = 2 * term_variance_ * sharpness_;
  Lanes additive = Lanes::Zero();
  for (Index column = 0; column < columns(); ++column) {
    const Lanes points = points_.col(column);
    const double* const inputs = &input_rows_(0, column);
    Lanes derivative = Lanes::Zero();
    Lanes moment = Lanes::Zero();
    for (Index i = begin; i < end; i += 2) {
      const Lanes share = Share(column, points - inputs[i]);
      const Lanes next_share = Share(column, points - inputs[i + 1]);
      const Lanes divisor = 1 + sharpness_ * share;
      const Lanes next_divisor = 1 + sharpness_ * next_share;
      const Lanes both = (divisor * next_divisor).inverse();
      const Lanes c = both * next_divisor;
      const Lanes next_c = both * divisor;
      additive += weights.col(i) * c + weights.col(i + 1) * next_c;
      const Lanes term =
          weights.col(i) * share * (slopes.col(i) + factor * c.square());
      const Lanes next_term = weights.col(i + 1) * next_share *
                              (slopes.col(i + 1) + factor * next_c.square());
      derivative += term + next_term;
      moment += term * inputs[i] + next_term * inputs[i + 1];
    }
    likelihood.by_log_lengthscale[column] += derivative.sum();
    if (column < bends_.size()) {
      likelihood.by_log_bend[column] +=
          ((moment + derivative * points) / scales_[column] - derivative).sum();
    }
  }
  likelihood.by_log_additive_variance += term_variance_ * additive.sum();
}

[[gnu::flatten]] void Covariance::ValuesAt(std::span<const double> point,
                                           Eigen::ArrayXd& values) {
  point_.resize(columns());
  point_stretches_ = scales_;
  for (Index column = 0; column < columns(); ++column) {
    point_[column] = Place(column, point[column]);
    if (column < bends_.size()) {
      point_stretches_[column] *=
          bends_[column] / std::pow(Bent(column, point[column]), 2);
    }
  }
  const Index end = Padded(size_);
  for (Index first = 0; first < end; first += kLanes) {
    Lanes squared;
    Lanes closeness;
    Compare(
        [&](Index column) {
          return input_rows_.col(column).segment<kLanes>(first) -
                 point_[column];
        },
        squared, closeness);
    values.segment<kLanes>(first) = squared;
    point_slopes_.segment<kLanes>(first) = squared;
    scratch_.col(first / kLanes) = closeness;
  }
  ToValues(variance_, term_variance_, end, scratch_.data(), values.data());
  ToSlopes(variance_, end, point_slopes_.data());
  values.segment(size_, end - size_).setZero();
}

[[gnu::flatten]] void Covariance::Gradients(
    const Eigen::ArrayXd& weights, std::span<double> gradient,
    const Eigen::ArrayXd& other_weights,
    std::span<double> other_gradient) const {
  std::ranges::fill(gradient, 0.0);
  std::ranges::fill(other_gradient, 0.0);
  const double factor = 2 * term_variance_ * sharpness_;
  for (Index column = 0; column < numeric_; ++column) {
    Lanes sum = Lanes::Zero();
    Lanes other_sum = Lanes::Zero();
    for (Index first = 0; first < size_; first += kLanes) {
      const Lanes differences =
          input_rows_.col(column).segment<kLanes>(first) - point_[column];
      const Lanes rates =
          differences *
          (point_slopes_.segment<kLanes>(first) +
           factor * (1 + sharpness_ * differences.square()).square().inverse());
      sum += rates * weights.segment<kLanes>(first);
      other_sum += rates * other_weights.segment<kLanes>(first);
    }
    gradient[column] = point_stretches_[column] * sum.sum();
    other_gradient[column] = point_stretches_[column] * other_sum.sum();
  }
}

}  // namespace kriger::gp::engine
