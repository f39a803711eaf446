#include <fcntl.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/html_report.h"
#include "cli/session.h"
#include "cli/slow_notice.h"
#include "cli/text.h"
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

}  // namespace

Outcome Export(const Arguments& arguments) {
  if (arguments.Text("--html").empty())
    return absl::InvalidArgumentError("say where it goes: --html FILE");
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  ASSIGN_OR_RETURN(const std::string html, MakeHtml(session));
  return DoneIf(SaveFile(arguments.Text("--html"), html));
}

}  // namespace kriger::cli
