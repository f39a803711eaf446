#ifndef KRIGER_STOPPING_BOLDNESS_H_
#define KRIGER_STOPPING_BOLDNESS_H_

#include <algorithm>
#include <cmath>

#include "kriger/v1/config.pb.h"

namespace kriger::stopping {

// How much the forecast rule may risk. A lost winner is replaced only if the
// saved steps buy new trials, and they do so only while maxTrials allows.
class Boldness {
 public:
  explicit Boldness(const v1::HyperparameterSpec& spec) {
    const bool has_model =
        spec.algorithm() == v1::HyperparameterSpec::ALGORITHM_UNSPECIFIED &&
        !spec.params().empty();
    const double trials = std::clamp<double>(
        spec.max_trials(), kFew, has_model ? kMostWithModel : kPlenty);
    level_ = std::log(trials / kFew) / std::log(kPlenty / kFew);
  }

  bool is_full() const { return level_ == 1; }

  // A setting between its value for few trials and that for plenty.
  double Between(double few, double plenty) const {
    return std::lerp(few, plenty, level_);
  }

 private:
  static constexpr double kFew = 50;
  static constexpr double kPlenty = 400;
  // A model steers by the verdicts: once slow starters have been stopped, it
  // proposes no more of them. It also gains less from each further trial.
  static constexpr double kMostWithModel = 100;

  double level_;
};

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_BOLDNESS_H_
