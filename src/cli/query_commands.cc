#include <unistd.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/explanation.h"
#include "cli/findings.h"
#include "cli/follow.h"
#include "cli/queue_news.h"
#include "cli/queue_notice.h"
#include "cli/records.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/tables.h"
#include "client/requests.h"

namespace kriger::cli {
namespace {

Screen OutputScreen() { return FindScreen(STDOUT_FILENO).value_or(Screen()); }

// An empty value stands for any.
absl::StatusOr<std::map<std::string, std::string>> WantedLabels(
    const Arguments& arguments) {
  std::map<std::string, std::string> labels;
  for (const std::string& label : arguments.All("--label")) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(label, absl::MaxSplits('=', 1));
    if (parts.first.empty() || !IsUtf8(label)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--label takes KEY or KEY=VALUE, not '", label, "'"));
    }
    if (!labels.insert(parts).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("--label ", parts.first, " is given twice"));
    }
  }
  return labels;
}

void NoteWaiting(const std::vector<v1::Trial>& trials) {
  QueueNews news;
  for (const v1::Trial& trial : trials) news.Add(trial);
  for (const QueueNews::Group& group : news.Groups()) Note(group.Text());
}

}  // namespace

Outcome Studies(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto labels, WantedLabels(arguments));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  ASSIGN_OR_RETURN(const std::vector<v1::Study> studies,
                   client::ListStudies(*connection, labels));
  if (arguments.Has("--json")) return DoneIf(PrintResult(StudiesJson(studies)));
  if (studies.empty()) {
    Note(labels.empty() ? "No studies yet. Start one with: kriger run "
                          "config.yaml -- python "
                          "train.py"
                        : "No study has these labels.");
    return ExitCode::kDone;
  }
  const Screen screen = OutputScreen();
  return DoneIf(
      PrintResult(RenderAll(StudyTable(studies, screen.columns), screen)));
}

Outcome Trials(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--json", "--csv"));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  ASSIGN_OR_RETURN(
      const std::vector<v1::Trial> trials,
      client::ListTrials(*session.connection, session.study.name()));
  if (arguments.Has("--json")) return DoneIf(PrintResult(TrialsJson(trials)));
  if (arguments.Has("--csv"))
    return DoneIf(PrintResult(TrialsCsv(session.study, trials)));
  const Screen screen = OutputScreen();
  const auto table = [&](const Screen& room) {
    return TrialTable(session.study, trials, OtherMetrics::kShown, absl::Now(),
                      room.columns);
  };
  const std::vector<Line> shown = table(screen);
  RETURN_IF_ERROR(PrintResult(RenderAll(shown, screen)));
  if (screen != Screen() && shown[0].size() < table(Screen())[0].size()) {
    Note("Some columns do not fit; a pipe, --csv and --json get them all.");
  }
  // A window may have cut the reasons short.
  if (screen != Screen()) NoteWaiting(trials);
  return ExitCode::kDone;
}

Outcome Explain(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "TRIAL", "--metric"));
  v1::GetTrialRequest request;
  if (arguments.Has("TRIAL")) {
    ASSIGN_OR_RETURN(*request.mutable_name(), TrialOperand(arguments));
  }
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  const v1::Study& study = session.study;
  const bool as_json = arguments.Has("--json");
  if (arguments.Has("TRIAL")) {
    ASSIGN_OR_RETURN(const v1::Trial trial,
                     session.connection->Call(client::kGetTrial, request));
    return DoneIf(PrintResult(as_json ? TrialJson(trial) + "\n"
                                      : TrialExplanation(study, trial)));
  }
  ASSIGN_OR_RETURN(
      const std::vector<v1::Explanation> explanations,
      ExplainMetrics(*session.connection, study, arguments.Text("--metric")));
  if (as_json) return DoneIf(PrintResult(FindingsJson(explanations)));
  ASSIGN_OR_RETURN(const std::vector<v1::Trial> trials,
                   client::ListTrials(*session.connection, study.name()));
  return DoneIf(PrintResult(StudyExplanation(study, trials, explanations)));
}

Outcome Logs(const Arguments& arguments) {
  v1::StreamLogsRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(), TrialOperand(arguments));
  request.set_follow(arguments.Has("--follow"));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  std::optional<QueueNotice> notice;
  if (request.follow()) {
    CatchInterrupts();
    notice.emplace(*session.connection, session.study, request.name());
  }
  absl::Status printed;
  RETURN_IF_ERROR(session.connection->Listen(
      client::kStreamLogs, request, [&](const v1::StreamLogsResponse* chunk) {
        if (chunk != nullptr) {
          printed = PrintResult(chunk->data());
          request.set_offset(chunk->next_offset());
        }
        return printed.ok() && !WasInterrupted();
      }));
  return WasInterrupted() ? ExitCode::kInterrupted : DoneIf(printed);
}

Outcome Watch(const Arguments& arguments) {
  const absl::Time since = absl::Now();
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  return Follow(*session.connection, session.study, since,
                OnInterrupt::kDetach);
}

}  // namespace kriger::cli
