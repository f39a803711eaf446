// A config as a command line gives and changes it.

#ifndef KRIGER_CLI_CONFIG_LOADING_H_
#define KRIGER_CLI_CONFIG_LOADING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cli/arguments.h"
#include "config/config.h"

namespace kriger::cli {

// A key of the config that a flag stands for.
struct FlagSetting {
  // Takes the key's place in errors and warnings.
  std::string flag;
  std::string key;
  std::string yaml;
};

// The current folder, the user's machine types, and --hyperparameters.
absl::StatusOr<config::Overrides> ReadOverrides(const Arguments& arguments);

// YAML that reads back as exactly `text`, even if that is 1.10 or not UTF-8.
std::string YamlText(absl::string_view text);

// Reads `source` under the user's settings, and prints its warnings. It is
// changed by --hyperparameters, `settings`, --set, the flags that `run` has for
// single keys, and `command`, in this order.
absl::StatusOr<v1::StudyConfig> LoadConfig(
    const config::Source& source, const Arguments& arguments,
    std::vector<FlagSetting> settings, const std::vector<std::string>& command);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_CONFIG_LOADING_H_
