// The flags that `submit` takes from `gcloud ai-platform jobs submit training`
// and `gcloud ai hp-tuning-jobs create`.

#ifndef KRIGER_CLI_GCLOUD_FLAGS_H_
#define KRIGER_CLI_GCLOUD_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "cli/command_table.h"
#include "cli/config_loading.h"

namespace kriger::cli {

// Those that set a key of the config, then those that are ignored.
std::vector<Flag> GcloudFlags();

// The keys that the given flags, and the words after "--", set.
absl::StatusOr<std::vector<FlagSetting>> GcloudSettings(
    const Arguments& arguments);

// The given flags that only mean something in Google's cloud.
std::vector<std::string> IgnoredFlags(const Arguments& arguments);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_GCLOUD_FLAGS_H_
