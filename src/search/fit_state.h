// All that a Bayesian searcher knows beyond its observations.

#ifndef KRIGER_SEARCH_FIT_STATE_H_
#define KRIGER_SEARCH_FIT_STATE_H_

#include <cstdint>
#include <string>

#include "gp/hyperparameters.h"

namespace kriger::search {

struct FitState {
  // How many results the latest fit saw, and History::Digest of them.
  int64_t results = 0;
  uint64_t digest = 0;
  // How many fits there have been.
  uint32_t fits = 0;
  // Of the objective's model, and of the one that learns where trials fail.
  gp::Hyperparameters objective;
  gp::Hyperparameters survival;
};

// As text that reads back exactly.
std::string FormatFitState(const FitState& state);

// The state before any fit, unless `text` holds one that suits `prior`.
FitState ParseFitState(const std::string& text, const gp::Prior& prior);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_FIT_STATE_H_
