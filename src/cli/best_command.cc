#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/records.h"
#include "cli/session.h"
#include "cli/summary.h"
#include "cli/text.h"
#include "study/arguments.h"
#include "study/objective.h"

namespace kriger::cli {
namespace {

using Response = v1::ListBestTrialsResponse;

absl::Status NoBestTrial(const v1::Study& study, const Response& response) {
  std::string reason = absl::StrJoin(response.notes(), "; ");
  if (reason.empty()) reason = NoBestReason(study);
  return absl::NotFoundError(absl::StrCat(
      "study ", study.config().name(), " has no best trial: ", reason,
      MetricOf(study).empty()
          ? ""
          : " (trials: " + CountsText(study.counts()) + ")"));
}

// A line for each trial.
std::string AsArguments(const v1::Study& study,
                        const std::vector<v1::Trial>& best) {
  const v1::JobSpec::ArgStyle style = study.config().job().arg_style();
  std::string lines;
  for (const v1::Trial& trial : best) {
    lines += ShellJoin(FormatArguments(
        study.config().hyperparameters(), trial.params(),
        style == v1::JobSpec::NONE ? v1::JobSpec::EQUALS : style));
    lines += '\n';
  }
  return lines;
}

std::string AsText(const v1::Study& study, const std::vector<v1::Trial>& best,
                   const Response& response) {
  std::string text =
      HasTradeOff(study)
          ? absl::StrCat("Pareto set: ", CountOf(std::ssize(best), "trial"),
                         ", to ", Printable(GoalText(study)), "\n",
                         ParetoTable(study, best))
          : BestTrialText(study, best.front());
  AddField("Note", {response.notes().begin(), response.notes().end()}, text);
  return text;
}

}  // namespace

Outcome Best(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--json", "--args"));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  const v1::Study& study = session.study;
  v1::ListBestTrialsRequest request;
  request.set_parent(study.name());
  ASSIGN_OR_RETURN(const Response response,
                   session.connection->Call(client::kListBestTrials, request));
  const std::vector<v1::Trial> best(response.trials().begin(),
                                    response.trials().end());
  if (best.empty()) return NoBestTrial(study, response);
  if (!arguments.Has("--json") && !arguments.Has("--args")) {
    return DoneIf(PrintResult(AsText(study, best, response)));
  }
  if (!std::ranges::all_of(best, HasFinalValue)) {
    Warn("the best trial was STOPPED early, so it did not train to its end");
  }
  for (const std::string& note : response.notes()) Note("Note: " + note);
  if (arguments.Has("--args"))
    return DoneIf(PrintResult(AsArguments(study, best)));
  return DoneIf(PrintResult(
      HasTradeOff(study) ? TrialsJson(best) : TrialJson(best.front()) + "\n"));
}

}  // namespace kriger::cli
