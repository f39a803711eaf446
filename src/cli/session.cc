#include "cli/session.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/requests.h"
#include "os/files.h"
#include "study/names.h"

namespace kriger::cli {
namespace {

absl::Status NoSuchStudy(client::Connection& connection,
                         const std::string& name) {
  ASSIGN_OR_RETURN(const std::vector<v1::Study> studies,
                   client::ListStudies(connection));
  std::vector<std::string> names;
  names.reserve(studies.size());
  for (const v1::Study& study : studies) names.push_back(study.config().name());
  const std::optional<std::string> match = ClosestMatch(name, names);
  return absl::NotFoundError(
      absl::StrCat("there is no study named '", name, "'; ",
                   match ? absl::StrCat("did you mean ", *match, "?")
                         : "`kriger studies` lists them"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<client::Connection>> Connect() {
  return client::Connection::Create(
      {.program = os::ProgramPath().value_or("kriger")});
}

absl::StatusOr<Session> OpenStudy(const Arguments& arguments) {
  v1::GetStudyRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(),
                   client::CheckedStudyName(arguments.Text("STUDY")));
  ASSIGN_OR_RETURN(auto connection, Connect());
  absl::StatusOr<v1::Study> study =
      connection->Call(client::kGetStudy, request);
  if (absl::IsNotFound(study.status()))
    return NoSuchStudy(*connection, arguments.Text("STUDY"));
  RETURN_IF_ERROR(study.status());
  return Session{std::move(connection), *std::move(study)};
}

absl::StatusOr<std::string> TrialOperand(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string study,
                   client::CheckedStudyName(arguments.Text("STUDY")));
  ASSIGN_OR_RETURN(const std::optional<int64_t> id,
                   arguments.Integer("TRIAL", 1));
  return TrialName(study, id.value_or(0));
}

absl::Status RefuseBoth(const Arguments& arguments, const std::string& first,
                        const std::string& second) {
  if (!arguments.Has(first) || !arguments.Has(second)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("give ", first, " or ", second, ", not both"));
}

}  // namespace kriger::cli
