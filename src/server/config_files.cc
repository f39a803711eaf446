#include "server/config_files.h"

#include <utility>

#include "base/status_macros.h"
#include "base/text.h"
#include "config/config.h"
#include "os/files.h"
#include "study/validation.h"

namespace kriger::server {
namespace {

config::Source SourceOf(const v1::ConfigFile& file, const char* unnamed,
                        const v1::Submitter& submitter) {
  if (file.path().empty()) {
    return {file.content(), unnamed, submitter.working_dir()};
  }
  return {file.content(), ToUtf8(file.path()), os::ParentPath(file.path())};
}

absl::StatusOr<config::Overrides> OverridesOf(
    const os::Home& home, const v1::CreateStudyRequest& request) {
  const v1::Submitter& submitter = request.submitter();
  ASSIGN_OR_RETURN(const internal::Settings settings,
                   config::LoadSettings(
                       os::ParseEnvironment(submitter.environment()), home));
  config::Overrides overrides{
      .settings = {request.overrides().begin(), request.overrides().end()},
      .command = {request.command().begin(), request.command().end()},
      .current_folder = submitter.working_dir(),
      .machines = {settings.machines().begin(), settings.machines().end()}};
  if (request.has_hyperparameters_file()) {
    overrides.hyperparameters =
        SourceOf(request.hyperparameters_file(), "hyperparameters", submitter);
  }
  return overrides;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadConfig(
    const os::Home& home, v1::CreateStudyRequest& request) {
  if (request.has_config()) {
    if (request.has_hyperparameters_file() || !request.overrides().empty() ||
        !request.command().empty()) {
      return absl::InvalidArgumentError(
          "hyperparameters_file, overrides and command need a config_file");
    }
    // The name in the config need not be valid if it is replaced.
    if (!request.study_id().empty()) request.mutable_config()->clear_name();
    return Normalize(*request.mutable_config());
  }
  if (!request.has_config_file()) {
    return absl::InvalidArgumentError(
        "the request needs a config or a config_file");
  }
  ASSIGN_OR_RETURN(const config::Overrides overrides,
                   OverridesOf(home, request));
  ASSIGN_OR_RETURN(config::Loaded loaded,
                   config::Load(SourceOf(request.config_file(), "config",
                                         request.submitter()),
                                overrides));
  *request.mutable_config() = std::move(loaded.config);
  return std::move(loaded.warnings);
}

}  // namespace kriger::server
