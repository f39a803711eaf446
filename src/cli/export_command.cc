#include <fcntl.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/html_report.h"
#include "cli/session.h"
#include "cli/slow_notice.h"
#include "cli/text.h"
#include "client/admin_methods.h"
#include "os/files.h"

namespace kriger::cli {
namespace {

absl::Status SaveFile(const std::string& path, const std::string& contents) {
  if (path == "-") return PrintResult(contents);
  ASSIGN_OR_RETURN(const os::Descriptor file,
                   os::Open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
  RETURN_IF_ERROR(os::WriteAll(file.get(), contents, path));
  Note(absl::StrCat("Wrote ", path, " (", ShortSize(std::ssize(contents)),
                    ")."));
  return absl::OkStatus();
}

absl::StatusOr<std::string> MakeHtml(const Session& session) {
  const SlowNotice notice("Gathering the study's trials and predictions...");
  return HtmlReport(*session.connection, session.study.name());
}

absl::StatusOr<std::string> MakeJson(const Session& session) {
  const SlowNotice notice("Gathering the study's trials...");
  v1::ExportStudyRequest request;
  request.set_name(session.study.name());
  std::string json;
  RETURN_IF_ERROR(session.connection->Listen(
      client::kExportStudy, request, [&](const v1::ExportStudyResponse* piece) {
        if (piece == nullptr) return true;
        // After a restart of the server, the stream begins anew.
        json.resize(std::min<size_t>(json.size(), piece->offset()));
        json += piece->data();
        for (const std::string& warning : piece->warnings()) Warn(warning);
        return true;
      }));
  return json;
}

}  // namespace

Outcome Export(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--html", "--json"));
  const bool is_json = arguments.Has("--json");
  const std::string path = arguments.Text(is_json ? "--json" : "--html");
  if (path.empty()) {
    return absl::InvalidArgumentError(
        "say where it goes: --html FILE or --json FILE");
  }
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  ASSIGN_OR_RETURN(const std::string text,
                   is_json ? MakeJson(session) : MakeHtml(session));
  return DoneIf(SaveFile(path, text));
}

}  // namespace kriger::cli
