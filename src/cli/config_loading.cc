#include "cli/config_loading.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/console.h"
#include "client/json.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"

namespace kriger::cli {
namespace {

constexpr std::pair<const char*, const char*> kFlagsOfKeys[] = {
    {"--executor", "job.executor"},
    {"--gpus", "job.resources.gpus"},
    {"--max-trial-count", "hyperparameters.maxTrials"},
    {"--parallel-trial-count", "hyperparameters.maxParallelTrials"},
};

// The reader's `message`, placed at flags instead of the keys that they set.
std::string NameFlags(absl::string_view message,
                      const std::vector<FlagSetting>& settings) {
  std::vector<std::pair<std::string, std::string>> places;
  places.reserve(settings.size());
  for (const FlagSetting& setting : settings) {
    places.emplace_back(absl::StrCat("\n--set ", setting.key, ": "),
                        absl::StrCat("\n", setting.flag, ": "));
  }
  return absl::StrReplaceAll(absl::StrCat("\n", message), places).substr(1);
}

}  // namespace

absl::StatusOr<config::Overrides> ReadOverrides(const Arguments& arguments) {
  config::Overrides overrides;
  ASSIGN_OR_RETURN(overrides.current_folder, os::CurrentDirectory());
  if (arguments.Has("--hyperparameters")) {
    ASSIGN_OR_RETURN(overrides.hyperparameters,
                     config::ReadSource(arguments.Text("--hyperparameters")));
  }
  // `validate`, and the clients of a server elsewhere, work without a home.
  const os::Home home = os::Home::Find().value_or(os::Home("/nonexistent"));
  ASSIGN_OR_RETURN(const internal::Settings settings,
                   config::LoadSettings(os::CurrentEnvironment(), home));
  overrides.machines.insert(settings.machines().begin(),
                            settings.machines().end());
  return overrides;
}

std::string YamlText(absl::string_view text) {
  if (IsUtf8(text)) return client::JsonString(text);
  return absl::StrCat("{base64: \"", absl::Base64Escape(text), "\"}");
}

absl::StatusOr<v1::StudyConfig> LoadConfig(
    const config::Source& source, const Arguments& arguments,
    std::vector<FlagSetting> settings,
    const std::vector<std::string>& command) {
  ASSIGN_OR_RETURN(config::Overrides overrides, ReadOverrides(arguments));
  overrides.command = command;
  for (const FlagSetting& setting : settings) {
    overrides.settings.push_back(absl::StrCat(setting.key, "=", setting.yaml));
  }
  for (std::string& setting : arguments.All("--set")) {
    const std::string key = setting.substr(0, setting.find('='));
    std::erase_if(settings,
                  [&](const FlagSetting& beaten) { return beaten.key == key; });
    overrides.settings.push_back(std::move(setting));
  }
  for (const auto& [flag, key] : kFlagsOfKeys) {
    if (!arguments.Has(flag)) continue;
    // An unset shell variable must not put a cluster's trials on this machine.
    if (arguments.Text(flag).empty()) {
      return absl::InvalidArgumentError(absl::StrCat(flag, " needs a value"));
    }
    settings.push_back({.flag = flag, .key = key});
    overrides.settings.push_back(absl::StrCat(key, "=", arguments.Text(flag)));
  }
  absl::StatusOr<config::Loaded> loaded = config::Load(source, overrides);
  if (!loaded.ok()) {
    return absl::Status(loaded.status().code(),
                        NameFlags(loaded.status().message(), settings));
  }
  for (const std::string& warning : loaded->warnings) {
    Note(NameFlags(warning, settings));
  }
  return std::move(loaded->config);
}

}  // namespace kriger::cli
