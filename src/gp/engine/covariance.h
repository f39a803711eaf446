// The kernel between a set of inputs and other points.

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

  // Fills columns [begin, end) of `panel` with the kernel, or its slope,
  // between the loaded points and those inputs. Both bounds are multiples of
  // kLanes; values past the last input are 0.
  void Values(Index begin, Index end, Panel& panel) const;
  void Slopes(Index begin, Index end, Panel& panel) const;

  // For the loaded points and inputs [begin, end): adds to each column's sum
  // the derivative of sum(weights * k) by the logarithm of its lengthscale.
  // Returns the sum of the weights times the additive part of k.
  double AddDerivatives(Index begin, Index end, const Panel& weights,
                        const Panel& slopes, std::span<double> sums) const;

  // The kernel and its slope between one point and every input.
  void ValuesAndSlopes(std::span<const double> point,
                       Eigen::Ref<Eigen::ArrayXd> values,
                       Eigen::Ref<Eigen::ArrayXd> slopes) const;

  // The gradient at `point` of sum_i weights_i k(point, input i).
  void Gradient(std::span<const double> point,
                const Eigen::Ref<const Eigen::ArrayXd>& weights,
                const Eigen::Ref<const Eigen::ArrayXd>& slopes,
                std::span<double> gradient) const;

 private:
  // Column `column`'s share of s^2, given its scaled differences.
  template <typename Differences>
  auto Share(Index column, const Differences& differences) const {
    return differences.square().min(largest_shares_[column]);
  }
  // A column's term of the additive part, as a fraction of its most.
  template <typename Shares>
  auto Closeness(const Shares& shares) const {
    return (1 + sharpness_ * shares).inverse();
  }
  // Puts s^2 in `panel`, and the sum of the closenesses in `additive_`.
  template <bool kAdditive>
  void SquaredDistances(Index tile, Panel& panel) const;

  Index size_ = 0;
  Index numeric_ = 0;
  double variance_ = 1;
  // Of each column's term of the additive part.
  double term_variance_ = 0;
  // d / 10, which turns a share of s^2 into d r^2 / 2.
  double sharpness_ = 1;
  // Two categories differ by 1, however far apart their numbers are.
  Eigen::ArrayXd largest_shares_;
  // Scratch space.
  mutable Panel additive_;
  // sqrt(5) / lengthscale. Inputs and points are stored times this.
  Eigen::ArrayXd scales_;
  Eigen::ArrayXXd inputs_;
  Panel points_;
};

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_COVARIANCE_H_
