#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/records.h"
#include "cli/session.h"
#include "client/requests.h"
#include "kriger/report.h"

namespace kriger::cli {

Outcome Ask(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto count, arguments.Integer("--count", 1, 1000));
  // Long, because nobody renews it.
  ASSIGN_OR_RETURN(const absl::Duration lease,
                   arguments.Duration("--lease", absl::Hours(24)));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  v1::SuggestTrialsRequest request;
  request.set_parent(session.study.name());
  request.set_count(static_cast<int32_t>(count.value_or(1)));
  SetDuration(lease, request.mutable_lease());
  ASSIGN_OR_RETURN(const v1::SuggestTrialsResponse response,
                   session.connection->Call(client::kSuggestTrials, request));
  const std::vector<v1::Trial> trials(response.trials().begin(),
                                      response.trials().end());
  if (trials.empty()) {
    return absl::OutOfRangeError(
        absl::StrCat("study ", session.study.config().name(),
                     " has no trial to give: ", response.reason()));
  }
  if (std::ssize(trials) < request.count()) {
    Warn(absl::StrCat("only ", CountOf(std::ssize(trials), "trial"),
                      " left: ", response.reason()));
  }
  return DoneIf(
      PrintResult(count ? TrialsJson(trials) : TrialJson(trials[0]) + "\n"));
}

Outcome Tell(const Arguments& arguments) {
  v1::CompleteTrialRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(), TrialOperand(arguments));
  ASSIGN_OR_RETURN(const Metrics metrics, arguments.Numbers());
  ASSIGN_OR_RETURN(const auto step, arguments.Integer("--step", 0));
  if (arguments.Has("--duration")) {
    ASSIGN_OR_RETURN(const absl::Duration time,
                     arguments.Duration("--duration", {}));
    SetDuration(time, request.mutable_duration());
  }
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  if (!metrics.empty())
    client::SetMeasurement(metrics, step, *request.mutable_result());
  if (arguments.Has("--fail")) {
    request.set_failure(ToUtf8(arguments.Text("--fail")));
  } else if (metrics.empty() && !MetricOf(session.study).empty()) {
    // The server would fail the trial, which is too much for a slip.
    return absl::InvalidArgumentError(
        absl::StrCat("give the trial's result as ", MetricOf(session.study),
                     "=VALUE, or --fail REASON"));
  }
  ASSIGN_OR_RETURN(const v1::Trial trial,
                   session.connection->Call(client::kCompleteTrial, request));
  Note(OutcomeText(session.study, trial));
  return ExitCode::kDone;
}

Outcome ReportMetrics(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Metrics metrics, arguments.Numbers());
  ASSIGN_OR_RETURN(const auto step, arguments.Integer("--step", 0));
  if (Report(metrics, step)) PrintResult("stop\n").IgnoreError();
  return ExitCode::kDone;
}

}  // namespace kriger::cli
