#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/config_loading.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/follow.h"
#include "cli/gcloud_flags.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/slow_notice.h"
#include "cli/study_name.h"
#include "cli/text.h"
#include "client/requests.h"
#include "config/config.h"
#include "kriger/version.h"
#include "os/files.h"
#include "study/validation.h"

namespace kriger::cli {
namespace {

absl::StatusOr<v1::StudyConfig> LoadOperand(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const config::Source source,
                   config::ReadSource(arguments.Text("CONFIG")));
  return LoadConfig(source, arguments, {}, arguments.All(Arguments::kCommand));
}

// The --config file, if there is one, under gcloud's flags.
absl::StatusOr<v1::StudyConfig> LoadSubmission(const Arguments& arguments) {
  ASSIGN_OR_RETURN(std::vector<FlagSetting> settings,
                   GcloudSettings(arguments));
  if (arguments.Has("NAME") && arguments.Has("--display-name")) {
    settings.push_back({"--display-name", "description",
                        YamlText(arguments.Text("--display-name"))});
  }
  config::Source source = {.content = "{}", .name = "the flags"};
  ASSIGN_OR_RETURN(source.folder, os::CurrentDirectory());
  if (arguments.Has("--config")) {
    ASSIGN_OR_RETURN(source, config::ReadSource(arguments.Text("--config")));
  }
  return LoadConfig(source, arguments, std::move(settings), {});
}

// Names the study by `name_flag`, or else by its config, or else after `file`.
absl::Status SetName(const Arguments& arguments, const char* name_flag,
                     const std::string& file, v1::StudyConfig& config) {
  if (arguments.Has(name_flag)) {
    RETURN_IF_ERROR(CheckStudyName(arguments.Text(name_flag)));
    config.set_name(arguments.Text(name_flag));
  } else if (config.name().empty()) {
    ASSIGN_OR_RETURN(const std::string folder, os::CurrentDirectory());
    config.set_name(StudyNameFor(os::ResolvePath(folder, file)));
  }
  return absl::OkStatus();
}

// A request for the CONFIG operand.
absl::StatusOr<v1::CreateStudyRequest> LoadRequest(const Arguments& arguments) {
  v1::CreateStudyRequest request;
  ASSIGN_OR_RETURN(*request.mutable_config(), LoadOperand(arguments));
  RETURN_IF_ERROR(SetName(arguments, "--name", arguments.Text("CONFIG"),
                          *request.mutable_config()));
  return request;
}

// `advice` says how to give a command.
absl::Status NothingToRun(absl::string_view advice) {
  return absl::InvalidArgumentError(
      absl::StrCat("there is no command to run. ", advice));
}

// Leaves out the warnings about the config itself, which were printed with
// their places when it was read.
void WarnOfNews(
    v1::StudyConfig config,
    const google::protobuf::RepeatedPtrField<std::string>& warnings) {
  std::vector<std::string> known =
      Normalize(config).value_or(std::vector<std::string>());
  for (const std::string& warning : warnings) {
    if (std::ranges::count(known, warning) == 0) Warn(warning);
    known.push_back(warning);
  }
}

template <typename Response>
absl::StatusOr<Response> Send(
    client::Connection& connection,
    client::Method<v1::CreateStudyRequest, Response> method,
    const v1::CreateStudyRequest& request) {
  const SlowNotice notice(
      NeedsCopying(request.config().job()) ? kCopyingNotice : "",
      kInterruptNotice);
  ASSIGN_OR_RETURN(Response response, connection.Call(method, request));
  WarnOfNews(request.config(), response.warnings());
  return response;
}

Outcome Preview(client::Connection& connection,
                const v1::CreateStudyRequest& request) {
  ASSIGN_OR_RETURN(v1::PreviewStudyResponse response,
                   Send(connection, client::kPreviewStudy, request));
  const v1::JobSpec& job = request.config().job();
  v1::Trial& trial = *response.mutable_trial();
  const std::string site = SiteText(job);
  const std::string folder = RunsInCopy(job, trial) ? "a copy of its code"
                             : trial.working_dir().empty()
                                 ? "the folder that it starts in"
                                 : PrintableWord(trial.working_dir());
  Note(absl::StrCat("The first trial would run", site.empty() ? "" : " ", site,
                    ", in ", folder, ":"));
  trial.clear_working_dir();
  return DoneIf(PrintResult(ReproductionCommand(job, trial) + "\n"));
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

Outcome Launch(const Arguments& arguments, v1::CreateStudyRequest request) {
  request.set_if_exists(v1::CreateStudyRequest::ADD_SUFFIX);
  ASSIGN_OR_RETURN(*request.mutable_submitter(), client::CurrentSubmitter());
  ASSIGN_OR_RETURN(const auto connection, Connect());
  RETURN_IF_ERROR(CheckServerVersion(*connection));
  if (arguments.Has("--dry-run")) return Preview(*connection, request);

  // From here on, Ctrl-C must not leave a study running.
  const bool detaches = arguments.Has("--detach") || arguments.Has("--async");
  if (!detaches) CatchInterrupts();
  ASSIGN_OR_RETURN(const v1::CreateStudyResponse response,
                   Send(*connection, client::kCreateStudy, request));
  ExplainSuffix(response.study(), request.config().name());
  if (detaches) return Detach(response.study());
  return Follow(*connection, response.study(), absl::InfinitePast(),
                OnInterrupt::kStopStudy);
}

}  // namespace

Outcome Run(const Arguments& arguments) {
  ASSIGN_OR_RETURN(v1::CreateStudyRequest request, LoadRequest(arguments));
  if (!HasCommand(request.config())) {
    const std::string file = PrintableWord(arguments.Text("CONFIG"));
    return NothingToRun(absl::StrCat(
        "Set job.command in ", file, ", or give one after --:\n",
        "  kriger run ", file, " -- python train.py\n",
        "To run the trials yourself, with ask and tell:\n  kriger create ",
        file));
  }
  return Launch(arguments, std::move(request));
}

Outcome Submit(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--async", "--stream-logs"));
  const char* name_flag = arguments.Has("NAME") ? "NAME" : "--display-name";
  if (!arguments.Has(name_flag) && !arguments.Has("--config")) {
    return absl::InvalidArgumentError(
        "NAME is missing\n`kriger submit --help` says more.");
  }
  if (const auto ignored = IgnoredFlags(arguments); !ignored.empty()) {
    Warn("ignored outside Google's cloud: " + absl::StrJoin(ignored, ", "));
  }
  v1::CreateStudyRequest request;
  v1::StudyConfig& config = *request.mutable_config();
  ASSIGN_OR_RETURN(config, LoadSubmission(arguments));
  RETURN_IF_ERROR(
      SetName(arguments, name_flag, arguments.Text("--config"), config));
  if (!HasCommand(config)) {
    return NothingToRun(
        "Name the code, in one of these ways:\n"
        "  --package-path trainer --module-name trainer.task\n"
        "  --set 'job.command=[python, train.py]'");
  }
  return Launch(arguments, std::move(request));
}

Outcome Validate(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const v1::StudyConfig config, LoadOperand(arguments));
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
  const absl::StatusOr<v1::CreateStudyResponse> response =
      Send(*connection, client::kCreateStudy, request);
  if (absl::IsAlreadyExists(response.status())) {
    return absl::AlreadyExistsError(
        absl::StrCat("a study named '", request.config().name(),
                     "' already exists; choose another with --name"));
  }
  RETURN_IF_ERROR(response.status());
  return DoneIf(PrintResult(response->study().config().name() + "\n"));
}

}  // namespace kriger::cli
