// The kernel's first two parts, between a set of inputs and other points.

#ifndef KRIGER_GP_ENGINE_COVARIANCE_H_
#define KRIGER_GP_ENGINE_COVARIANCE_H_

#include <span>

#include "gp/engine/panel.h"
#include "gp/model.h"

namespace kriger::gp::engine {

// With s^2 = 5 r^2, the Matern part's "slope" is -2 dk/d(s^2), which is
// variance (1 + s) exp(-s) / 3. Every derivative is a sum of slopes times
// differences, and has no singularity at s = 0.
class Covariance {
 public:
  // The first `unchanged` inputs, and then the kernel too, are as before.
  void SetInputs(const Kernel& kernel, std::span<const double> inputs,
                 Index unchanged);

  // Puts up to kLanes points, given row after row, into the lanes.
  void Load(std::span<const double> points);

  // Fills the columns before `end` of `panel` with the kernel between the
  // loaded points and those inputs. Values past the last input are 0.
  void Values(Index end, Panel& panel);

  // For the loaded points and the inputs from `begin` on: adds the derivatives
  // of sum(weights * k) by the lengthscales, the bends and the additive
  // variance.
  void AddDerivatives(Index begin, const Panel& weights,
                      Likelihood& likelihood);

  // The kernel between one point and every input, followed by zeros up to a
  // whole panel.
  void ValuesAt(std::span<const double> point, Eigen::ArrayXd& values);

  // At the point of the latest ValuesAt, the gradients of
  // sum_i weights_i k(point, input i) for two sets of weights, both padded with
  // zeros likewise.
  void Gradients(const Eigen::ArrayXd& weights, std::span<double> gradient,
                 const Eigen::ArrayXd& other_weights,
                 std::span<double> other_gradient) const;

 private:
  // Given each column's differences, sets `squared` to s^2 and `closeness` to
  // the sum of the additive part's terms, as fractions of their most.
  template <typename Differences>
  void Compare(const Differences& differences, Lanes& squared,
               Lanes& closeness) const;

  // A column's share of s^2. Two categories differ by 1, however far apart
  // their numbers are.
  Lanes Share(Index column, const Lanes& differences) const {
    if (column < numeric_) return differences.square();
    return differences.square().min(scales_[column] * scales_[column]);
  }

  // `x` as it is stored: bent, and times its column's scale.
  double Place(Index column, double x) const {
    return scales_[column] *
           (column < bends_.size() ? x * bends_[column] / Bent(column, x) : x);
  }
  // The denominator of a bend.
  double Bent(Index column, double x) const {
    return 1 + (bends_[column] - 1) * x;
  }

  Index columns() const { return scales_.size(); }

  Index size_ = 0;
  Index numeric_ = 0;
  double variance_ = 1;
  // Of each column's term of the additive part.
  double term_variance_ = 0;
  // d / 10, which turns a share of s^2 into d r^2 / 2.
  double sharpness_ = 1;
  // sqrt(5) / lengthscale.
  Eigen::ArrayXd scales_;
  Eigen::ArrayXd bends_;
  // Each input as a column, and as a row: the two inner loops run across them
  // in different directions.
  Eigen::ArrayXXd input_columns_;
  Eigen::ArrayXXd input_rows_;
  Panel points_;
  // For the latest ValuesAt: the point, the derivatives of Place there, and the
  // slopes.
  Eigen::ArrayXd point_;
  Eigen::ArrayXd point_stretches_;
  Eigen::ArrayXd point_slopes_;
  Panel scratch_;
};

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_COVARIANCE_H_
