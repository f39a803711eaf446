// The command line's --set KEY=VALUE.

#ifndef KRIGER_CONFIG_SETTINGS_H_
#define KRIGER_CONFIG_SETTINGS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

// Puts the setting's value into the unwrapped `root`. Whether the key and the
// value are valid shows when the tree is read.
void ApplySetting(absl::string_view setting, const std::string& folder,
                  Node& root, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_SETTINGS_H_
