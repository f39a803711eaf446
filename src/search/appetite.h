// How much risk a trial should take, given how much of the budget is left.

#ifndef KRIGER_SEARCH_APPETITE_H_
#define KRIGER_SEARCH_APPETITE_H_

#include <cstdint>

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
};

// For the trial that follows `made` others; `remaining` includes it.
Appetite ChooseAppetite(int64_t made, int64_t remaining, Random& random);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_APPETITE_H_
