#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config_loading.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/session.h"
#include "cli/slow_notice.h"
#include "config/config.h"
#include "os/files.h"
#include "re2/re2.h"
#include "study/values.h"

namespace kriger::cli {
namespace {

using Runs = std::vector<v1::RunSpec>;

// A run with just this key, so that a flag's path or URI means what it would in
// a file of runs.
absl::StatusOr<v1::RunSpec> ReadKey(const std::string& flag,
                                    const std::string& key,
                                    const std::string& yaml) {
  static constexpr LazyRE2 kLineAndColumn = {R"((?m)^(--\w+):\d+:\d+:)"};
  config::Source source = {.content = absl::StrCat("[{", key, ": ", yaml, "}]"),
                           .name = flag};
  ASSIGN_OR_RETURN(source.folder, os::CurrentDirectory());
  const absl::StatusOr<Runs> runs = config::LoadRuns(source);
  if (runs.ok()) return runs->front();
  std::string message(runs.status().message());
  RE2::GlobalReplace(&message, *kLineAndColumn, "\\1:");
  return absl::InvalidArgumentError(message);
}

absl::StatusOr<std::string> InputsYaml(const Arguments& arguments) {
  std::vector<std::string> entries;
  for (const std::string& input : arguments.All("--input")) {
    const size_t equals = input.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("--input takes NAME=PATH_OR_URI, not '", input, "'"));
    }
    entries.push_back(absl::StrCat(YamlText(ToUtf8(input.substr(0, equals))),
                                   ": ", YamlText(input.substr(equals + 1))));
  }
  return absl::StrCat("{", absl::StrJoin(entries, ", "), "}");
}

// The run that the flags describe, as yet without parameters.
absl::StatusOr<Runs> RunOfFlags(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string inputs, InputsYaml(arguments));
  ASSIGN_OR_RETURN(v1::RunSpec run, ReadKey("--input", "inputs", inputs));
  if (arguments.Has("--source")) {
    ASSIGN_OR_RETURN(
        const v1::RunSpec code,
        ReadKey("--source", "source", YamlText(arguments.Text("--source"))));
    run.MergeFrom(code);
  }
  run.set_name(ToUtf8(arguments.Text("--name")));
  run.set_description(ToUtf8(arguments.Text("--description")));
  return Runs{std::move(run)};
}

absl::StatusOr<Runs> RunsOfFile(const Arguments& arguments) {
  for (const char* other :
       {"NAME=VALUE", "--name", "--description", "--source", "--input"}) {
    RETURN_IF_ERROR(RefuseBoth(arguments, "--file", other));
  }
  ASSIGN_OR_RETURN(const config::Source source,
                   config::ReadSource(arguments.Text("--file")));
  return config::LoadRuns(source);
}

absl::StatusOr<v1::EnqueueTrialsResponse> SendRuns(const Session& session,
                                                   const Runs& runs) {
  v1::EnqueueTrialsRequest request;
  request.set_parent(session.study.name());
  bool copies = false;
  for (const v1::RunSpec& run : runs) {
    *request.add_runs() = run;
    copies |= run.has_source() || !run.inputs().empty();
  }
  const SlowNotice notice(copies ? kCopyingNotice : "");
  return session.connection->Call(client::kEnqueueTrials, request);
}

}  // namespace

Outcome Enqueue(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto assignments, arguments.Assignments());
  ASSIGN_OR_RETURN(Runs runs, arguments.Has("--file") ? RunsOfFile(arguments)
                                                      : RunOfFlags(arguments));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  // With a search space the server knows the types, and 010 may be a category.
  for (const auto& [name, text] : assignments) {
    (*runs.front().mutable_params())[name] =
        HasSearchSpace(session.study) ? ToProto(Value(text)) : GuessValue(text);
  }
  ASSIGN_OR_RETURN(const v1::EnqueueTrialsResponse response,
                   SendRuns(session, runs));
  for (const std::string& warning : response.warnings()) Warn(warning);
  std::string ids;
  for (const v1::Trial& trial : response.trials()) {
    Note(absl::StrCat("Queued ", TrialTitle(trial),
                      trial.params().empty() ? "" : ": ",
                      ParamsText(session.study, trial)));
    absl::StrAppend(&ids, trial.id(), "\n");
  }
  if (session.study.state() == v1::Study::STOPPED) {
    Note("The study is stopped. Resume it with: " +
         CommandFor("resume", session.study));
  }
  return DoneIf(PrintResult(ids));
}

}  // namespace kriger::cli
