#include "server/config_files.h"

#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "base/text.h"
#include "config/config.h"
#include "config/edit.h"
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

absl::StatusOr<config::Loaded> ReadEdit(const os::Home& home,
                                        const v1::UpdateStudyRequest& request,
                                        const v1::StudyConfig& present) {
  if (request.has_config()) {
    if (!request.overrides().empty()) {
      return absl::InvalidArgumentError("give either a config or overrides");
    }
    return config::Loaded{.config = request.config()};
  }
  if (!request.has_config_file() && request.overrides().empty()) {
    return absl::InvalidArgumentError(
        "the request needs a config, a config_file or overrides");
  }
  // Relative paths start where the job runs.
  v1::CreateStudyRequest as_creation;
  const std::string& folder = present.job().working_dir();
  as_creation.mutable_submitter()->set_working_dir(
      folder.starts_with('/') ? folder : "/");
  *as_creation.mutable_overrides() = request.overrides();
  ASSIGN_OR_RETURN(config::Overrides overrides, OverridesOf(home, as_creation));
  std::optional<config::Source> file;
  if (request.has_config_file()) {
    file = SourceOf(request.config_file(), "config", as_creation.submitter());
  }
  return config::LoadEdit(present, file, std::move(overrides));
}

}  // namespace

absl::StatusOr<v1::UpdateStudyResponse> UpdateStudy(
    const os::Home& home, tuner::Tuner& tuner,
    const v1::UpdateStudyRequest& request) {
  // Another edit may come between reading the config and replacing it.
  constexpr int kMaxTries = 20;
  v1::GetStudyRequest get;
  get.set_name(request.name());
  for (int tries = 1;; ++tries) {
    ASSIGN_OR_RETURN(const v1::Study study, tuner.GetStudy(get));
    ASSIGN_OR_RETURN(config::Loaded edit,
                     ReadEdit(home, request, study.config()));
    v1::UpdateStudyRequest whole = request;
    *whole.mutable_config() = std::move(edit.config);
    const bool is_pinned = request.config_revision() != 0;
    if (!is_pinned) whole.set_config_revision(study.config_revision());
    absl::StatusOr<v1::UpdateStudyResponse> response = tuner.UpdateStudy(whole);
    if (absl::IsAborted(response.status()) && !is_pinned && tries < kMaxTries) {
      continue;
    }
    RETURN_IF_ERROR(response.status());
    response->mutable_warnings()->Add(edit.warnings.begin(),
                                      edit.warnings.end());
    return response;
  }
}

absl::StatusOr<std::vector<std::string>> ReadConfig(
    const os::Home& home, bool allows_job, v1::CreateStudyRequest& request) {
  // Its variables could name a file of settings on this machine.
  if (!allows_job) request.mutable_submitter()->clear_environment();
  const absl::Status has_job = absl::PermissionDeniedError("it has a job");
  if (request.has_config()) {
    if (!allows_job && HasCommand(request.config())) return has_job;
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
  ASSIGN_OR_RETURN(config::Overrides overrides, OverridesOf(home, request));
  overrides.allows_job = allows_job;
  ASSIGN_OR_RETURN(config::Loaded loaded,
                   config::Load(SourceOf(request.config_file(), "config",
                                         request.submitter()),
                                overrides));
  if (!allows_job && HasCommand(loaded.config)) return has_job;
  *request.mutable_config() = std::move(loaded.config);
  return std::move(loaded.warnings);
}

}  // namespace kriger::server
