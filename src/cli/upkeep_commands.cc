#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/slow_notice.h"
#include "cli/text.h"
#include "client/admin_methods.h"
#include "client/requests.h"
#include "os/files.h"

namespace kriger::cli {
namespace {

absl::StatusOr<std::vector<v1::Study>> StudiesToPrune(
    const Arguments& arguments, client::Connection& connection) {
  if (arguments.Has("--all")) return client::ListStudies(connection);
  std::vector<v1::Study> studies;
  for (const std::string& id : arguments.All("STUDY")) {
    v1::GetStudyRequest request;
    ASSIGN_OR_RETURN(*request.mutable_name(), client::CheckedStudyName(id));
    ASSIGN_OR_RETURN(studies.emplace_back(),
                     connection.Call(client::kGetStudy, request));
  }
  return studies;
}

}  // namespace

Outcome Backup(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
  v1::BackUpRequest request;
  request.set_folder(os::ResolvePath(here, arguments.Text("FOLDER")));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  const SlowNotice notice("Copying the database, the logs and the code...");
  ASSIGN_OR_RETURN(const v1::BackUpResponse response,
                   connection->Call(client::kBackUp, request));
  Note(absl::StrCat("Backed up ", response.studies(),
                    response.studies() == 1 ? " study in " : " studies in ",
                    request.folder(), " (", ShortSize(response.size_bytes()),
                    "), without the trials' own folders."));
  return ExitCode::kDone;
}

Outcome Prune(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--all", "STUDY"));
  if (!arguments.Has("--all") && !arguments.Has("STUDY")) {
    return absl::InvalidArgumentError(
        "name the studies to prune, or give --all");
  }
  v1::PruneTrialsRequest request;
  ASSIGN_OR_RETURN(const auto keep, arguments.Integer("--keep", 0, INT32_MAX));
  if (keep) request.set_keep(static_cast<int32_t>(*keep));
  ASSIGN_OR_RETURN(const absl::Duration age,
                   arguments.Duration("--older-than", {}));
  SetDuration(age, request.mutable_older_than());
  request.set_logs(arguments.Has("--logs"));
  request.set_validate_only(arguments.Has("--dry-run"));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  ASSIGN_OR_RETURN(const auto studies, StudiesToPrune(arguments, *connection));
  int64_t freed = 0;
  for (const v1::Study& study : studies) {
    request.set_parent(study.name());
    ASSIGN_OR_RETURN(const v1::PruneTrialsResponse response,
                     connection->Call(client::kPruneTrials, request));
    if (response.trial_ids().empty()) continue;
    freed += response.freed_bytes();
    RETURN_IF_ERROR(PrintResult(absl::StrCat(
        study.config().name(), ": ", ShortSize(response.freed_bytes()), " of ",
        CountOf(response.trial_ids_size(), "trial"), "\n")));
  }
  Note(absl::StrCat(request.validate_only() ? "This would free " : "Freed ",
                    ShortSize(freed), "."));
  return ExitCode::kDone;
}

}  // namespace kriger::cli
