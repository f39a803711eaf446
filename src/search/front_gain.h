// Sets up the expected gain in hypervolume over a Pareto front.

#ifndef KRIGER_SEARCH_FRONT_GAIN_H_
#define KRIGER_SEARCH_FRONT_GAIN_H_

#include <span>
#include <vector>

#include "gp/hypervolume.h"
#include "search/appetite.h"
#include "search/random.h"
#include "search/surrogate.h"

namespace kriger::search {

// `to_beat` is not empty, and each of its points has a target for each of the
// `objectives`, which are conditioned. Some points may be dominated.
void AimBeyondFront(std::span<Surrogate* const> objectives,
                    std::vector<std::vector<double>> to_beat,
                    const Appetite& appetite, Random& random,
                    gp::HypervolumeGain& gain);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_FRONT_GAIN_H_
