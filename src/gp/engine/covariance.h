// The kernel between a set of inputs and other points.

#ifndef KRIGER_GP_ENGINE_COVARIANCE_H_
#define KRIGER_GP_ENGINE_COVARIANCE_H_

#include <span>

#include "gp/engine/panel.h"
#include "gp/model.h"

namespace kriger::gp::engine {

// With s^2 = 5 r^2, the kernel's "slope" is -2 dk/d(s^2), which is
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
  // kLanes; columns past the last input get 0.
  void Values(Index begin, Index end, Panel& panel) const;
  void Slopes(Index begin, Index end, Panel& panel) const;

  // Adds to each column's sum its share of s^2, times `weights`, over the
  // loaded points and inputs [begin, end).
  void AddWeightedShares(Index begin, Index end, const Panel& weights,
                         std::span<double> sums) const;

  // The kernel and its slope between one point and every input.
  void ValuesAndSlopes(std::span<const double> point,
                       Eigen::Ref<Eigen::ArrayXd> values,
                       Eigen::Ref<Eigen::ArrayXd> slopes) const;

  // The gradient at `point` of sum_i w_i k(point, input i), given each w_i
  // times its slope.
  void Gradient(std::span<const double> point,
                const Eigen::Ref<const Eigen::ArrayXd>& weighted_slopes,
                std::span<double> gradient) const;

 private:
  // Column `column`'s share of s^2, given its scaled differences.
  template <typename Differences>
  auto CategoricalShare(Index column, const Differences& differences) const {
    return differences.square().min(scales_[column] * scales_[column]);
  }
  template <typename Function>
  void Fill(Index begin, Index end, const Function& of_distance,
            Panel& panel) const;
  void SquaredDistances(Index tile, Panel& panel) const;

  Index size_ = 0;
  Index numeric_ = 0;
  double variance_ = 1;
  // sqrt(5) / lengthscale. Inputs and points are stored times this.
  Eigen::ArrayXd scales_;
  Eigen::ArrayXXd inputs_;
  Panel points_;
};

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_COVARIANCE_H_
