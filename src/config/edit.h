#ifndef KRIGER_CONFIG_EDIT_H_
#define KRIGER_CONFIG_EDIT_H_

#include <optional>

#include "absl/status/statusor.h"
#include "config/config.h"

namespace kriger::config {

// What `kriger update` makes of a study's config: `file`, if there is one,
// replaces the parts that can change, and then the settings of `overrides`
// apply. Their keys may leave out "hyperparameters.". Errors as in Load.
absl::StatusOr<Loaded> LoadEdit(const v1::StudyConfig& present,
                                const std::optional<Source>& file,
                                Overrides overrides);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_EDIT_H_
