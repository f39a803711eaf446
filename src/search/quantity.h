#ifndef KRIGER_SEARCH_QUANTITY_H_
#define KRIGER_SEARCH_QUANTITY_H_

#include <cmath>
#include <cstddef>
#include <vector>

#include "search/searcher.h"

namespace kriger::search {

// One of the things that are measured of a trial, each of which gets a model.
struct Quantity {
  enum class Kind {
    kFirstObjective,
    kOtherObjective,
    kLimited,
    // Minus the logarithm of the seconds that a trial took.
    kSpeed,
  };

  // A trial that takes less is all overhead.
  static constexpr double kLeastSeconds = 1e-6;
  static double SpeedOf(double seconds) {
    return -std::log(seconds < kLeastSeconds ? kLeastSeconds : seconds);
  }

  Kind kind = Kind::kFirstObjective;
  // In Observation's list of that kind.
  size_t index = 0;

  bool is_first() const { return kind == Kind::kFirstObjective; }

  // Finite, or else NaN. A failed trial has only a speed.
  double Of(const Observation& trial) const {
    const auto listed = [this](const std::vector<double>& values) -> double {
      return index < values.size() ? values[index] : NAN;
    };
    const double value =
        kind == Kind::kSpeed ? SpeedOf(trial.seconds.value_or(NAN))
        : trial.outcome == Observation::Outcome::kFailed ? NAN
        : kind == Kind::kOtherObjective ? listed(trial.other_scores)
        : kind == Kind::kLimited        ? listed(trial.limited_values)
                                        : trial.score;
    return std::isfinite(value) ? value : NAN;
  }
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_QUANTITY_H_
