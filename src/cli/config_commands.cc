#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/follow.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/study_name.h"
#include "cli/text.h"
#include "client/requests.h"
#include "config/config.h"
#include "kriger/version.h"
#include "os/files.h"
#include "study/validation.h"

namespace kriger::cli {
namespace {

absl::StatusOr<config::Overrides> ReadOverrides(const Arguments& arguments) {
  config::Overrides overrides = {.settings = arguments.All("--set"),
                                 .command = arguments.All(Arguments::kCommand)};
  ASSIGN_OR_RETURN(overrides.current_folder, os::CurrentDirectory());
  if (arguments.Has("--hyperparameters")) {
    ASSIGN_OR_RETURN(overrides.hyperparameters,
                     config::ReadSource(arguments.Text("--hyperparameters")));
  }
  for (const auto& [flag, key] : {std::pair("--executor", "job.executor"),
                                  std::pair("--gpus", "job.resources.gpus")}) {
    if (arguments.Has(flag)) {
      overrides.settings.push_back(
          absl::StrCat(key, "=", arguments.Text(flag)));
    }
  }
  return overrides;
}

// The config as the command line changes it. Prints its warnings.
absl::StatusOr<v1::StudyConfig> LoadConfig(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const config::Source source,
                   config::ReadSource(arguments.Text("CONFIG")));
  ASSIGN_OR_RETURN(const config::Overrides overrides, ReadOverrides(arguments));
  ASSIGN_OR_RETURN(config::Loaded loaded, config::Load(source, overrides));
  for (const std::string& warning : loaded.warnings) Note(warning);
  return std::move(loaded.config);
}

// A request for the config, which it gives a name.
absl::StatusOr<v1::CreateStudyRequest> LoadRequest(const Arguments& arguments) {
  v1::CreateStudyRequest request;
  v1::StudyConfig& config = *request.mutable_config();
  ASSIGN_OR_RETURN(config, LoadConfig(arguments));
  if (arguments.Has("--name")) {
    RETURN_IF_ERROR(CheckStudyName(arguments.Text("--name")));
    config.set_name(arguments.Text("--name"));
  } else if (config.name().empty()) {
    ASSIGN_OR_RETURN(const std::string folder, os::CurrentDirectory());
    config.set_name(
        StudyNameFor(os::ResolvePath(folder, arguments.Text("CONFIG"))));
  }
  return request;
}

// Leaves out the warnings about the config itself, which were printed with
// their places when it was read.
void WarnOfNews(
    v1::StudyConfig config,
    const google::protobuf::RepeatedPtrField<std::string>& warnings) {
  const std::vector<std::string> known =
      Normalize(config).value_or(std::vector<std::string>());
  for (const std::string& warning : warnings) {
    if (std::ranges::count(known, warning) == 0) Warn(warning);
  }
}

absl::StatusOr<v1::Study> CreateStudy(client::Connection& connection,
                                      const v1::CreateStudyRequest& request) {
  ASSIGN_OR_RETURN(const v1::CreateStudyResponse response,
                   connection.Call(client::kCreateStudy, request));
  WarnOfNews(request.config(), response.warnings());
  return response.study();
}

Outcome Preview(client::Connection& connection,
                const v1::CreateStudyRequest& request) {
  ASSIGN_OR_RETURN(v1::PreviewStudyResponse response,
                   connection.Call(client::kPreviewStudy, request));
  WarnOfNews(request.config(), response.warnings());
  v1::Trial& trial = *response.mutable_trial();
  Note(absl::StrCat("The first trial would run, in ",
                    PrintableWord(trial.working_dir()), ":"));
  trial.clear_working_dir();
  return DoneIf(PrintResult(ReproductionCommand(trial) + "\n"));
}

// A server outlives an upgrade, and would ignore the keys that it never knew.
absl::Status CheckServerVersion(client::Connection& connection) {
  ASSIGN_OR_RETURN(
      const v1::ServerInfo info,
      connection.Call(client::kGetServerInfo, v1::GetServerInfoRequest()));
  if (info.version() != Version()) {
    Warn(absl::StrCat(
        "this is Kriger ", Version(), " but the server is ", info.version(),
        "; `kriger shutdown` ends it without harm to running trials"));
  }
  return absl::OkStatus();
}

void ExplainSuffix(const v1::Study& study, const std::string& wanted_name) {
  const std::string& name = study.config().name();
  if (name != wanted_name) {
    Note(absl::StrCat("The name ", wanted_name,
                      " is taken, so this new study is ", name,
                      ".\nTo carry on with the old one instead: kriger resume ",
                      PrintableWord(wanted_name)));
  }
}

}  // namespace

Outcome Run(const Arguments& arguments) {
  ASSIGN_OR_RETURN(v1::CreateStudyRequest request, LoadRequest(arguments));
  if (!HasCommand(request.config())) {
    const std::string file = PrintableWord(arguments.Text("CONFIG"));
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no command to run. Set job.command in ", file,
        ", or give one after --:\n", "  kriger run ", file,
        " -- python train.py\n",
        "To run the trials yourself, with ask and tell:\n  kriger create ",
        file));
  }
  request.set_if_exists(v1::CreateStudyRequest::ADD_SUFFIX);
  ASSIGN_OR_RETURN(*request.mutable_submitter(), client::CurrentSubmitter());
  ASSIGN_OR_RETURN(const auto connection, Connect());
  RETURN_IF_ERROR(CheckServerVersion(*connection));
  if (arguments.Has("--dry-run")) return Preview(*connection, request);

  // From here on, Ctrl-C must not leave a study running.
  if (!arguments.Has("--detach")) CatchInterrupts();
  ASSIGN_OR_RETURN(const v1::Study study, CreateStudy(*connection, request));
  ExplainSuffix(study, request.config().name());
  if (arguments.Has("--detach")) return Detach(study);
  return Follow(*connection, study, absl::InfinitePast(),
                OnInterrupt::kStopStudy);
}

Outcome Validate(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const v1::StudyConfig config, LoadConfig(arguments));
  std::string text =
      arguments.Has("--json") ? config::ToJson(config) : config::ToYaml(config);
  if (!text.ends_with('\n')) text += '\n';
  return DoneIf(PrintResult(text));
}

Outcome Create(const Arguments& arguments) {
  ASSIGN_OR_RETURN(v1::CreateStudyRequest request, LoadRequest(arguments));
  if (HasCommand(request.config())) {
    Warn(
        "the config's job is left out, since you run this study's trials "
        "yourself; `kriger run` would launch them");
  }
  request.mutable_config()->clear_job();
  ASSIGN_OR_RETURN(const auto connection, Connect());
  RETURN_IF_ERROR(CheckServerVersion(*connection));
  const absl::StatusOr<v1::Study> study = CreateStudy(*connection, request);
  if (absl::IsAlreadyExists(study.status())) {
    return absl::AlreadyExistsError(
        absl::StrCat("a study named '", request.config().name(),
                     "' already exists; choose another with --name"));
  }
  RETURN_IF_ERROR(study.status());
  return DoneIf(PrintResult(study->config().name() + "\n"));
}

}  // namespace kriger::cli
