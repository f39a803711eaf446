// The siblings' part of the kernel, which model.h defines.

#ifndef KRIGER_GP_ENGINE_TALLIES_H_
#define KRIGER_GP_ENGINE_TALLIES_H_

#include <span>
#include <vector>

#include "gp/engine/panel.h"
#include "gp/model.h"

namespace kriger::gp::engine {

// Without siblings, every call does nothing and every value is 0.
class Tallies {
 public:
  // The first `unchanged` inputs, and then the kernel too, are as before.
  void SetInputs(const Kernel& kernel, std::span<const double> inputs,
                 Index unchanged);

  // Between a point and itself.
  double OwnValue(std::span<const double> point);

  // Adds the values between a point and every input.
  void AddValuesAt(std::span<const double> point, Eigen::ArrayXd& values) const;

  // The same for up to kLanes points, given row after row, and the inputs
  // before `end`.
  void AddValues(std::span<const double> points, Index end, Panel& panel);

  // The sum of weights times values, for those points and the inputs from
  // `begin` on.
  double WeightedSum(std::span<const double> points, Index begin,
                     const Panel& weights);

 private:
  // Sets `tally_`.
  void Count(std::span<const double> point);
  // The values between the point in `lane` and every input.
  const Eigen::ArrayXd& ValuesOfLane(std::span<const double> points,
                                     Index lane);
  Index LanesOf(std::span<const double> points) const;

  std::vector<Siblings> groups_;
  Index size_ = 0;
  Index columns_ = 1;
  // sibling_variance / d.
  double scale_ = 0;
  // A row for each input, and a column for each value of each group.
  Eigen::ArrayXXd tallies_;
  Eigen::ArrayXd tally_;
  Eigen::ArrayXd values_;
};

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_TALLIES_H_
