// The expected gain in hypervolume, for independent models of the objectives.
//
// Over boxes that make up the undominated region, it is
//
//   sum_boxes prod_objectives (G(low) - G(high)),   G(a) = E[max(merit - a, 0)]
//
// Volume is measured in merits, while the models are normal in warped targets.
// Between levels a merit is taken to be linear in its target, so that G is a
// sum of ordinary expected improvements.

#ifndef KRIGER_GP_HYPERVOLUME_H_
#define KRIGER_GP_HYPERVOLUME_H_

#include <span>
#include <vector>

#include "gp/acquisition.h"
#include "gp/boxes.h"
#include "gp/posterior.h"

namespace kriger::gp {

// Scores the logarithm of that gain.
class HypervolumeGain final : public Acquisition {
 public:
  struct Axis {
    Posterior* posterior;
    // The target at each level, ascending, and the merit gained for each unit
    // of target from there to the next. The level after the last is infinite.
    std::vector<double> targets;
    std::vector<double> slopes;
  };

  // The models' variances are multiplied by `variance_factor`.
  void Configure(std::vector<Axis> axes, std::span<const Box> boxes,
                 double variance_factor);

  void Score(std::span<const double> points, std::span<double> scores) override;
  double ScoreWithGradient(std::span<const double> point,
                           std::span<double> gradient) override;

 private:
  // G at a level, and its derivatives.
  struct Gain {
    double value = 0;
    double by_mean = 0;
    double by_deviation = 0;
  };

  void FillGains(size_t axis, double mean, double variance);
  // The expected length within side `side` of the boxes.
  double LengthOf(size_t side) const {
    return gains_[sides_[side].low].value - gains_[sides_[side].high].value;
  }

  struct Side {
    size_t low;
    size_t high;
  };

  std::vector<Axis> axes_;
  double variance_factor_ = 1;
  // Every axis's levels in turn, and where each axis starts.
  std::vector<Gain> gains_;
  std::vector<size_t> starts_;
  // Box after box, a side for each axis, as indices of `gains_`.
  std::vector<Side> sides_;
  std::vector<double> means_;
  std::vector<double> variances_;
  std::vector<Prediction> predictions_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_HYPERVOLUME_H_
