#ifndef KRIGER_STOPPING_GAP_SCALE_H_
#define KRIGER_STOPPING_GAP_SCALE_H_

#include <algorithm>
#include <cmath>

namespace kriger::stopping {

// The scale on which curves are forecast: the signed logarithm of the gap to
// the best final score, which is at 0, and linear within `unit` of it. Curves
// that close a gap by the same factor then move equally far, whatever the
// metric's unit, and a loss of 1e18 is merely far behind.
class GapScale {
 public:
  GapScale() = default;
  GapScale(double best, double unit) : best_(best), unit_(unit) {}

  double Of(double score) const {
    const double gap = score - best_;
    return std::copysign(std::log1p(InUnits(std::abs(gap))), gap);
  }

  double ScoreOf(double height) const {
    const double gap = unit_ * std::expm1(std::abs(height));
    return std::clamp(best_ + std::copysign(gap, height), -kLargest, kLargest);
  }

  // How far a change of this size would move a curve that is at `score`.
  double SizeAt(double score, double change) const {
    return std::log1p(
        std::min(change / (unit_ + std::abs(score - best_)), kLargest));
  }

 private:
  static constexpr double kLargest = 1e300;

  double InUnits(double gap) const { return std::min(gap / unit_, kLargest); }

  double best_ = 0;
  double unit_ = 1;
};

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_GAP_SCALE_H_
