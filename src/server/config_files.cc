#include "server/config_files.h"

#include <utility>

#include "base/status_macros.h"
#include "base/text.h"
#include "config/config.h"
#include "os/files.h"
#include "study/validation.h"

namespace kriger::server {

absl::StatusOr<std::vector<std::string>> ReadConfig(
    v1::CreateStudyRequest& request) {
  if (request.has_config()) {
    // The name in the config need not be valid if it is replaced.
    if (!request.study_id().empty()) request.mutable_config()->clear_name();
    return Normalize(*request.mutable_config());
  }
  if (!request.has_config_file()) {
    return absl::InvalidArgumentError(
        "the request needs a config or a config_file");
  }
  const v1::ConfigFile& file = request.config_file();
  const bool has_path = !file.path().empty();
  ASSIGN_OR_RETURN(
      config::Loaded loaded,
      config::Load({.content = file.content(),
                    .name = has_path ? ToUtf8(file.path()) : "config",
                    .folder = has_path ? os::ParentPath(file.path())
                                       : request.submitter().working_dir()}));
  *request.mutable_config() = std::move(loaded.config);
  return std::move(loaded.warnings);
}

}  // namespace kriger::server
