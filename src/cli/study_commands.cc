#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/follow.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/slow_notice.h"
#include "cli/summary.h"
#include "client/requests.h"
#include "config/scalars.h"
#include "study/life_cycle.h"
#include "study/validation.h"

namespace kriger::cli {
namespace {

Outcome StopTrial(const Arguments& arguments) {
  v1::StopTrialRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(), TrialOperand(arguments));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  ASSIGN_OR_RETURN(const v1::Trial trial,
                   session.connection->Call(client::kStopTrial, request));
  Note(absl::StrCat(
      trial.state() == v1::Trial::CANCELLED ? "" : "It had already ended: ",
      OutcomeText(session.study, trial)));
  return ExitCode::kDone;
}

void NoteState(const v1::Study& study) {
  Note(absl::StrCat("Study ", study.config().name(), " is ",
                    v1::Study::State_Name(study.state()),
                    study.reason().empty() ? "" : ": ", study.reason()));
}

// Whether the command will stay with the study after setting it going.
bool WillFollow(const Arguments& arguments, const v1::Study& study) {
  return HasCommand(study.config()) && !arguments.Has("--detach");
}

absl::StatusOr<v1::ResumeStudyResponse> SendResume(
    const Session& session, const v1::ResumeStudyRequest& request) {
  const bool copies =
      request.has_refresh() && NeedsCopying(session.study.config().job());
  const SlowNotice notice(copies ? kCopyingNotice : "", kInterruptNotice);
  return session.connection->Call(client::kResumeStudy, request);
}

Outcome CarryOn(const Arguments& arguments, client::Connection& connection,
                const v1::Study& study, absl::Time since) {
  if (WillFollow(arguments, study)) {
    return Follow(connection, study, since, OnInterrupt::kStopStudy);
  }
  if (study.state() == v1::Study::COMPLETED && !arguments.Has("--detach")) {
    return DoneIf(PrintResult(SummaryText(study)));
  }
  NoteState(study);
  return arguments.Has("--detach") ? Detach(study) : ExitCode::kDone;
}

}  // namespace

Outcome Stop(const Arguments& arguments) {
  if (arguments.Has("TRIAL")) return StopTrial(arguments);
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  v1::StopStudyRequest request;
  request.set_name(session.study.name());
  ASSIGN_OR_RETURN(const v1::Study study,
                   session.connection->Call(client::kStopStudy, request));
  NoteState(study);
  if (study.state() == v1::Study::STOPPED)
    Note("Resume it with: " + CommandFor("resume", study));
  return ExitCode::kDone;
}

Outcome Resume(const Arguments& arguments) {
  const absl::Time since = absl::Now();
  v1::ResumeStudyRequest request;
  ASSIGN_OR_RETURN(const auto budget,
                   arguments.Integer("--max-trials", 1, INT32_MAX));
  if (budget) request.set_max_trials(static_cast<int32_t>(*budget));
  if (arguments.Has("--max-duration")) {
    ASSIGN_OR_RETURN(const absl::Duration time,
                     arguments.Duration("--max-duration", {}));
    SetDuration(time, request.mutable_max_duration());
  }
  if (arguments.Has("--refresh")) {
    ASSIGN_OR_RETURN(*request.mutable_refresh(), client::CurrentSubmitter());
  }
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  request.set_name(session.study.name());
  if (WillFollow(arguments, session.study)) CatchInterrupts();
  ASSIGN_OR_RETURN(const v1::ResumeStudyResponse response,
                   SendResume(session, request));
  for (const std::string& warning : response.warnings()) Warn(warning);
  const v1::Study& study = response.study();
  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  if (study.state() == v1::Study::COMPLETED && space.has_max_trials() &&
      CountEnded(study.counts()) >= space.max_trials()) {
    Note(absl::StrCat(
        "Its budget is used up. For more trials: ", CommandFor("resume", study),
        " --max-trials ", int64_t{2} * space.max_trials()));
  }
  if (study.stopping_condition() == v1::Study::MAX_DURATION) {
    Note(absl::StrCat(
        "Its time is used up. For more: ", CommandFor("resume", study),
        " --max-duration ",
        config::DurationText(
            2 * ToDuration(space.study_stopping_config().max_duration()))));
  }
  return CarryOn(arguments, *session.connection, study, since);
}

Outcome Retry(const Arguments& arguments) {
  const absl::Time since = absl::Now();
  RETURN_IF_ERROR(RefuseBoth(arguments, "--failed", "TRIAL"));
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   arguments.Integers("TRIAL", 1));
  if (ids.empty() && !arguments.Has("--failed")) {
    return absl::InvalidArgumentError(
        "say which trials to retry: their ids, or --failed");
  }
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  v1::RetryTrialsRequest request;
  request.set_parent(session.study.name());
  request.mutable_trial_ids()->Add(ids.begin(), ids.end());
  request.set_failed(arguments.Has("--failed"));
  if (WillFollow(arguments, session.study)) CatchInterrupts();
  ASSIGN_OR_RETURN(const v1::RetryTrialsResponse response,
                   session.connection->Call(client::kRetryTrials, request));
  if (response.trials().empty()) {
    Note("No trial has failed, so there is nothing to retry.");
    return ExitCode::kDone;
  }
  Note(absl::StrCat("Queued ", CountOf(response.trials_size(), "trial"),
                    " again."));
  return CarryOn(arguments, *session.connection, response.study(), since);
}

Outcome Discard(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   arguments.Integers("TRIAL", 1));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  v1::DiscardTrialsRequest request;
  request.set_parent(session.study.name());
  request.mutable_trial_ids()->Add(ids.begin(), ids.end());
  ASSIGN_OR_RETURN(const v1::DiscardTrialsResponse response,
                   session.connection->Call(client::kDiscardTrials, request));
  Note(absl::StrCat("Discarded ", CountOf(response.trials_size(), "trial"),
                    "."));
  if (HasEnded(response.study())) {
    Note("To spend the budget that this frees: " +
         CommandFor("resume", response.study()));
  }
  return ExitCode::kDone;
}

Outcome Delete(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  v1::DeleteStudyRequest request;
  request.set_name(session.study.name());
  request.set_delete_artifacts(arguments.Has("--artifacts"));
  RETURN_IF_ERROR(
      session.connection->Call(client::kDeleteStudy, request).status());
  Note(absl::StrCat("Deleted study ", session.study.config().name(), "."));
  if (!request.delete_artifacts() && !session.study.directory().empty()) {
    Note("Its trials' folders are kept in " + session.study.directory());
  }
  return ExitCode::kDone;
}

}  // namespace kriger::cli
