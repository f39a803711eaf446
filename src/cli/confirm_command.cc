#include <unistd.h>

#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/records.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/tables.h"
#include "cli/text.h"
#include "client/requests.h"
#include "study/life_cycle.h"
#include "study/validation.h"

namespace kriger::cli {
namespace {

constexpr int kMaxCount = 1000;

absl::StatusOr<v1::ConfirmTrialsRequest> ReadRequest(
    const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--top", "TRIAL"));
  for (const char* other : {"--top", "--repeats", "--detach", "TRIAL"}) {
    RETURN_IF_ERROR(RefuseBoth(arguments, "--show", other));
  }
  ASSIGN_OR_RETURN(const auto top, arguments.Integer("--top", 1, kMaxCount));
  ASSIGN_OR_RETURN(const auto repeats,
                   arguments.Integer("--repeats", 1, kMaxCount));
  ASSIGN_OR_RETURN(const auto ids, arguments.Integers("TRIAL", 1));
  v1::ConfirmTrialsRequest request;
  request.set_top(static_cast<int32_t>(top.value_or(0)));
  request.set_repeats(static_cast<int32_t>(repeats.value_or(0)));
  request.mutable_trial_ids()->Add(ids.begin(), ids.end());
  return request;
}

// Prints a line for each of the reruns that ends, until all have or the study
// has.
absl::Status AwaitReruns(const Session& session, std::set<int64_t> awaited) {
  const size_t total = awaited.size();
  v1::WatchStudyRequest request;
  request.set_name(session.study.name());
  request.set_until_ended(true);
  std::string waits_for;
  return session.connection->Listen(
      client::kWatchStudy, request, [&](const v1::WatchStudyResponse* change) {
        if (change == nullptr) return !WasInterrupted();
        const v1::Study& study = change->study();
        for (const v1::Trial& trial : change->trials()) {
          if (!HasEnded(trial) || awaited.erase(trial.id()) == 0) continue;
          Note(absl::StrCat("[", total - awaited.size(), "/", total, "] ",
                            OutcomeText(study, trial)));
        }
        if (study.reason() != waits_for && !study.reason().empty() &&
            !awaited.empty()) {
          Note(study.reason());
        }
        waits_for = study.reason();
        return !awaited.empty() && !WasInterrupted();
      });
}

// A sweep that was running before the reruns is not this command's to stop.
Outcome Interrupt(const Session& session) {
  if (!HasEnded(session.study)) {
    Note("The study goes on, and the reruns with it. See their results with: " +
         CommandFor("confirm", session.study) + " --show");
    return ExitCode::kInterrupted;
  }
  Note("Stopping the reruns. Carry on with: " +
       CommandFor("confirm", session.study));
  v1::StopStudyRequest request;
  request.set_name(session.study.name());
  const auto stopped = session.connection->Call(client::kStopStudy, request);
  if (!stopped.ok()) Warn(stopped.status().message());
  return ExitCode::kInterrupted;
}

Outcome Show(const Arguments& arguments, const Session& session) {
  v1::ListConfirmationsRequest request;
  request.set_parent(session.study.name());
  ASSIGN_OR_RETURN(
      const v1::ListConfirmationsResponse response,
      session.connection->Call(client::kListConfirmations, request));
  const std::vector<v1::Confirmation> all(response.confirmations().begin(),
                                          response.confirmations().end());
  if (all.empty()) {
    return absl::NotFoundError("no trial has been rerun; start with: " +
                               CommandFor("confirm", session.study));
  }
  std::string verdict = Printable(response.verdict());
  if (!verdict.empty()) {
    verdict[0] = absl::ascii_toupper(verdict[0]);
    verdict += ".\n";
  }
  if (arguments.Has("--json")) {
    NoteBytes(verdict);
    RETURN_IF_ERROR(PrintResult(ConfirmationsJson(session.study, all)));
  } else {
    ASSIGN_OR_RETURN(
        const std::vector<v1::Trial> trials,
        client::ListTrials(*session.connection, session.study.name()));
    const Screen screen = FindScreen(STDOUT_FILENO).value_or(Screen());
    RETURN_IF_ERROR(PrintResult(
        RenderAll(ConfirmationTable(session.study, all, trials, screen.columns),
                  screen) +
        verdict));
  }
  return all.front().succeeded() > 0 || arguments.Has("--show")
             ? ExitCode::kDone
             : ExitCode::kFailed;
}

}  // namespace

Outcome Confirm(const Arguments& arguments) {
  ASSIGN_OR_RETURN(v1::ConfirmTrialsRequest request, ReadRequest(arguments));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  if (arguments.Has("--show")) return Show(arguments, session);
  const bool is_launched = HasCommand(session.study.config());
  const bool waits = is_launched && !arguments.Has("--detach");
  if (waits) {
    CatchInterrupts();
    IgnoreClosedPipes();
  }
  request.set_parent(session.study.name());
  ASSIGN_OR_RETURN(const v1::ConfirmTrialsResponse response,
                   session.connection->Call(client::kConfirmTrials, request));
  for (const std::string& warning : response.warnings()) Warn(warning);
  std::set<int64_t> reruns;
  std::set<int64_t> originals;
  for (const v1::Trial& trial : response.trials()) {
    reruns.insert(trial.id());
    originals.insert(trial.confirms());
  }
  Note(absl::StrCat("Queued ", CountOf(std::ssize(reruns), "rerun"),
                    " of trial", originals.size() > 1 ? "s " : " ",
                    absl::StrJoin(originals, ", "),
                    reruns.size() > 1 ? ", each" : ",", " with a fresh seed."));
  if (!waits) {
    if (!is_launched)
      Note("Ask for them as for any trial, and use their `seed`.");
    Note("See their results with: " + CommandFor("confirm", session.study) +
         " --show");
    return ExitCode::kDone;
  }
  const absl::Status awaited = AwaitReruns(session, reruns);
  if (WasInterrupted()) return Interrupt(session);
  RETURN_IF_ERROR(awaited);
  return Show(arguments, session);
}

}  // namespace kriger::cli
