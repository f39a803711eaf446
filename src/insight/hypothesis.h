// Fits the Gaussian process under rival accounts of the results.
//
// The search's prior is made for choosing the next trial: it has a bowl, and
// never quite gives up on a parameter. Either would lend importance to an idle
// one, so findings have a prior of their own.

#ifndef KRIGER_INSIGHT_HYPOTHESIS_H_
#define KRIGER_INSIGHT_HYPOTHESIS_H_

#include "gp/fit.h"
#include "gp/hyperparameters.h"
#include "gp/model.h"

namespace kriger::insight {

enum class Hypothesis {
  kSignalAndNoise,
  // No parameter has any effect.
  kNoiseAlone,
  // Results near the best repeat exactly.
  kSignalAlone,
};

// The search crowds its trials ever closer around the best. A fit that follows
// their finest differences takes a logarithm and short lengthscales, and then
// knows nothing of the rest of the space.
enum class Scope {
  // Differences below about a hundredth of the results' spread are noise.
  kWholeSpace,
  kAroundBest,
};

struct Fit {
  gp::Hyperparameters hyperparameters;
  // The log likelihood, less the price of the lengthscales and bends. The
  // difference of two is the evidence for one hypothesis against the other.
  double support = 0;
};

// Climbs to a mode from `start` or, if that is empty, from a smooth guess and a
// noisy one. `data` holds shortfalls, and `model` is left in any state.
Fit FitUnder(Hypothesis hypothesis, Scope scope, const gp::Layout& layout,
             const gp::Dataset& data, gp::Model& model,
             const gp::Hyperparameters& start = {});

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_HYPOTHESIS_H_
