// The results of earlier studies and tables, from which a search starts.

#ifndef KRIGER_TUNER_WARM_START_H_
#define KRIGER_TUNER_WARM_START_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/internal/warm_start.pb.h"
#include "search/searcher.h"
#include "tuner/registry.h"

namespace kriger::tuner {

// Copies what `spec.warm_start` names, unless `kept` has it already. No study's
// lock may be held.
absl::StatusOr<internal::WarmStart> GatherWarmStart(
    const v1::HyperparameterSpec& spec, const internal::WarmStart& kept,
    Registry& registry, std::vector<std::string>& warnings);

std::vector<search::PastStudy> PlaceInSpace(
    const internal::WarmStart& warm_start, const v1::HyperparameterSpec& spec);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_WARM_START_H_
