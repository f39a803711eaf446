// How much risk a trial should take, given how much of the budget is left.

#ifndef KRIGER_SEARCH_APPETITE_H_
#define KRIGER_SEARCH_APPETITE_H_

#include <cstdint>
#include <optional>

#include "search/random.h"

namespace kriger::search {

enum class Reach {
  kAnywhere,
  kNearTheBest,
  // A few random small changes to the best trial, of which the model picks one.
  kTinkering,
};

struct Appetite {
  // Multiplies the model's deviation.
  double boldness = 1;
  // The least gain that counts as an improvement, in deviations of the targets.
  double margin = 0;
  Reach reach = Reach::kAnywhere;
  // How far a trial near the best may go, in each parameter.
  double near_radius = 0.12;
};

// For the trial that follows `made` others; `remaining` includes it.
Appetite ChooseAppetite(int64_t made, int64_t remaining, Random& random);

// The same with several objectives, or with limits.
Appetite ChooseGoalAppetite(int64_t made, int64_t remaining, Random& random);

// For a study whose results agree with a past one's, by `trust` from 0 to 1.
// Nothing if the trial should go as it would without.
std::optional<Appetite> ChooseWarmAppetite(int64_t made, double trust,
                                           Random& random);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_APPETITE_H_
