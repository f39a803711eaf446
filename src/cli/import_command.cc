#include <fstream>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/encoding.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/session.h"
#include "client/admin_methods.h"
#include "os/entropy.h"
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

bool LooksLikeJson(const std::string& start) {
  return absl::StartsWith(absl::StripLeadingAsciiWhitespace(Decode(start).text),
                          "{");
}

// In pieces, from what may be a pipe.
Outcome ImportStudy(const Arguments& arguments) {
  constexpr size_t kPieceBytes = size_t{4} << 20;
  const std::string path = arguments.Text("FILE");
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  v1::ImportStudyRequest request;
  request.set_upload_id(os::RandomId());
  request.set_study_id(ToUtf8(arguments.Text("--name")));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  absl::StatusOr<v1::ImportStudyResponse> response;
  while (!request.is_last()) {
    std::string& data = *request.mutable_data();
    request.set_offset(request.offset() + std::ssize(data));
    data.resize(kPieceBytes);
    data.resize(file.read(data.data(), kPieceBytes).gcount());
    if (!file.is_open() || file.bad()) {
      return absl::InvalidArgumentError(os::ErrnoError("read", path).message());
    }
    if (request.offset() == 0 && data.empty()) {
      return absl::InvalidArgumentError(path + " is empty");
    }
    if (request.offset() == 0 && !LooksLikeJson(data.substr(0, 1024))) {
      return absl::InvalidArgumentError(absl::StrCat(
          path,
          " is not a file of `kriger export --json`; for a table of results, "
          "name the study that takes them with --study NAME"));
    }
    request.set_is_last(file.eof());
    response = connection->Call(client::kImportStudy, request);
    if (absl::IsInvalidArgument(response.status())) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, ": ", response.status().message()));
    }
    RETURN_IF_ERROR(response.status());
  }
  for (const std::string& warning : response->warnings()) Warn(warning);
  const v1::Study& study = response->study();
  Note(absl::StrCat("Imported study ", study.config().name(), ". It has used ",
                    ProgressText(study), " trials."));
  return DoneIf(PrintResult(study.config().name() + "\n"));
}

}  // namespace

Outcome Import(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--name", "--study"));
  if (!arguments.Has("--study")) {
    if (!arguments.Has("--column")) return ImportStudy(arguments);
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
  if (LooksLikeJson(content->substr(0, 1024))) {
    return absl::InvalidArgumentError(
        request.path() +
        " is JSON, not a table; an exported study is imported without --study");
  }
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
