// Reads and writes config files.

#ifndef KRIGER_CONFIG_CONFIG_H_
#define KRIGER_CONFIG_CONFIG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "kriger/internal/settings.pb.h"
#include "kriger/v1/config.pb.h"
#include "os/environment.h"
#include "os/home.h"

namespace kriger::config {

// YAML or JSON text, in any of the usual encodings.
struct Source {
  std::string content;
  // Names the text in messages.
  std::string name;
  // The absolute folder that its relative paths start from.
  std::string folder;
  // Whether messages give lines and columns.
  bool has_lines = true;
};

// What a command line changes in a config, in this order, before it is checked.
struct Overrides {
  // Replaces the `hyperparameters` block with this file's, and adds its
  // job.metricPatterns.
  std::optional<Source> hyperparameters;
  // KEY=VALUE, where KEY is a path such as hyperparameters.maxTrials and VALUE
  // is YAML.
  std::vector<std::string> settings;
  // Replaces what the job runs. Without a source, it then runs in
  // `current_folder`.
  std::vector<std::string> command;
  // The absolute folder that paths in `settings` and `command` start from.
  std::string current_folder;
  // The user's own machine types, from their settings.
  std::map<std::string, v1::Resources> machines;
  // When false, a job is PERMISSION_DENIED before any file that it names is
  // looked at.
  bool allows_job = true;
};

struct Loaded {
  // Valid and normalized, with absolute paths.
  v1::StudyConfig config;
  // Each as "FILE:LINE:COLUMN: warning: ...".
  std::vector<std::string> warnings;
};

// A bad config is INVALID_ARGUMENT, whose message has a line for every error:
// "FILE:LINE:COLUMN: error: cause; mend".
absl::StatusOr<Loaded> Load(const Source& source,
                            const Overrides& overrides = {});

// A list of runs for `kriger enqueue`, with absolute paths. Errors as in Load.
absl::StatusOr<std::vector<v1::RunSpec>> LoadRuns(const Source& source);

// The settings of the user with this environment: $KRIGER_SETTINGS, or else
// settings.yaml in `home`, which need not exist. Errors as in Load.
absl::StatusOr<internal::Settings> LoadSettings(
    const os::Environment& environment, const os::Home& home);

// The file at `path`, which is relative to the current folder. One that cannot
// be read is INVALID_ARGUMENT.
absl::StatusOr<Source> ReadSource(const std::string& path);

// Text that Load reads back as the same config.
std::string ToYaml(const v1::StudyConfig& config);
std::string ToJson(const v1::StudyConfig& config);

// A length of time as configs spell it: 90m, 1h30m, 2d, 604800s, or seconds.
absl::StatusOr<absl::Duration> ParseDuration(absl::string_view text);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_CONFIG_H_
