#ifndef KRIGER_INSIGHT_METRIC_SCALE_H_
#define KRIGER_INSIGHT_METRIC_SCALE_H_

#include <cmath>

namespace kriger::insight {

// Converts between a metric's values and shortfalls: 0 at the best value, and 1
// at a typical one. Unlike the search's scale, it can be inverted.
class MetricScale {
 public:
  // Shortfalls are linear in the metric up to here, and logarithmic beyond.
  static constexpr double kKnee = 15;

  MetricScale() = default;
  // The two differ. Halving keeps the difference of any two doubles finite.
  MetricScale(double best, double typical)
      : half_best_(best / 2), half_unit_(typical / 2 - best / 2) {}

  double Shortfall(double value) const {
    const double units = std::fmin((value / 2 - half_best_) / half_unit_, 1e6);
    return units <= kKnee ? units : kKnee * (1 + std::log(units / kKnee));
  }

  double Value(double shortfall) const {
    const double units = shortfall <= kKnee
                             ? shortfall
                             : kKnee * std::exp(shortfall / kKnee - 1);
    return 2 * (half_best_ + units * half_unit_);
  }

  // How much of the metric lies between two shortfalls.
  double Distance(double one, double other) const {
    return std::abs(Value(one) - Value(other));
  }

 private:
  double half_best_ = 0;
  double half_unit_ = 1;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_METRIC_SCALE_H_
