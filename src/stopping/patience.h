#ifndef KRIGER_STOPPING_PATIENCE_H_
#define KRIGER_STOPPING_PATIENCE_H_

#include <optional>
#include <string>

#include "kriger/v1/config.pb.h"
#include "study/objective.h"
#include "study/series.h"

namespace kriger::stopping {

// Why the curve counts as a plateau, if its last `spec.patience()` reports have
// not bettered the best before them by more than `spec.min_delta()`.
std::optional<std::string> FindPlateau(const v1::EarlyStoppingSpec& spec,
                                       const Objective& objective,
                                       const Series& curve);

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_PATIENCE_H_
