#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/session.h"
#include "os/files.h"
#include "study/results/table.h"

namespace kriger::cli {
namespace {

absl::Status ReadColumns(const Arguments& arguments,
                         v1::ImportTrialsRequest& request) {
  for (const std::string& column : arguments.All("--column")) {
    // A title may have an equals sign in it.
    const size_t equals = column.rfind('=');
    if (equals == std::string::npos || equals == 0 ||
        equals + 1 == column.size() || !IsUtf8(column)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--column takes TITLE=NAME, not '", column, "'"));
    }
    (*request.mutable_columns())[column.substr(0, equals)] =
        column.substr(equals + 1);
  }
  return absl::OkStatus();
}

}  // namespace

Outcome Import(const Arguments& arguments) {
  if (!arguments.Has("--study")) {
    return absl::InvalidArgumentError(
        "name the study that takes the results, with --study NAME");
  }
  v1::ImportTrialsRequest request;
  RETURN_IF_ERROR(ReadColumns(arguments, request));
  request.set_path(arguments.Text("FILE"));
  // One byte more than the limit, so that the server can tell it was passed.
  const absl::StatusOr<std::string> content =
      os::ReadFile(request.path(), /*offset=*/0, results::kMaxTableBytes + 1);
  if (!content.ok())
    return absl::InvalidArgumentError(content.status().message());
  request.set_content(*content);
  Arguments named = arguments;
  named.Set("STUDY", arguments.All("--study"));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(named));
  request.set_parent(session.study.name());
  ASSIGN_OR_RETURN(const v1::ImportTrialsResponse response,
                   session.connection->Call(client::kImportTrials, request));
  for (const std::string& warning : response.warnings()) Warn(warning);
  const auto& ids = response.trial_ids();
  Note(absl::StrCat("Imported ", CountOf(ids.size(), "result"), " into ",
                    session.study.config().name(), ", from trial ", ids[0],
                    " on. It has used ", ProgressText(response.study()),
                    " trials."));
  return ExitCode::kDone;
}

}  // namespace kriger::cli
