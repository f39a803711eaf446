// The command line's --set KEY=VALUE.

#ifndef KRIGER_CONFIG_ASSIGNMENT_H_
#define KRIGER_CONFIG_ASSIGNMENT_H_

#include <string>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

// Whether the key is one of StudyConfig's, rather than a vendor's.
bool AssignsOwnKey(absl::string_view assignment);

// Puts the value into the unwrapped `root`. Whether the key and the value are
// valid shows when the tree is read. An executor keeps its other keys.
void ApplyAssignment(absl::string_view assignment, const std::string& folder,
                     Node& root, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_ASSIGNMENT_H_
