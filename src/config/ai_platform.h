// AI Platform's job files, rewritten as trees with the keys of StudyConfig.

#ifndef KRIGER_CONFIG_AI_PLATFORM_H_
#define KRIGER_CONFIG_AI_PLATFORM_H_

#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

// Gives every shape of file one layout: `trainingInput` is dissolved into the
// map `root`, and a bare block is put under `hyperparameters`.
void Unwrap(Node& root, Diagnostics& diagnostics);

// Leaves an unwrapped `root` with only the keys of StudyConfig. The others are
// moved to their counterparts, or reported.
void TranslateKeys(Node& root, Diagnostics& diagnostics);

// The map `job` in `root`, made if need be; null if it is no map.
Node* JobOf(Node& root);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_AI_PLATFORM_H_
