#include "cli/summary.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/tables.h"
#include "cli/text.h"
#include "study/objective.h"
#include "study/values.h"

namespace kriger::cli {
namespace {

std::string SavingsText(const v1::Savings& savings) {
  const int64_t steps = savings.steps_saved() + savings.steps_spent();
  const absl::Duration time = ToDuration(savings.time_saved());
  return absl::StrCat(
      "about ", savings.steps_saved(), " of ", CountOf(steps, "step"), " (",
      std::lround(100.0 * savings.steps_saved() / std::max<int64_t>(steps, 1)),
      "%) and ", ShortDuration(time), " of ",
      ShortDuration(time + ToDuration(savings.time_spent())),
      " of compute, by stopping ", CountOf(savings.trials(), "trial"),
      " early");
}

// Further lines of the reason quote a program, such as an installer.
std::string Headline(const v1::Study& study) {
  const std::vector<std::string> reason =
      absl::StrSplit(study.reason(), absl::MaxSplits('\n', 1));
  std::string text =
      Printable(absl::StrCat("Study ", study.config().name(), " ",
                             v1::Study::State_Name(study.state()),
                             reason[0].empty() ? "" : ": ", reason[0]));
  if (reason.size() > 1) {
    for (const std::string& line : LastLines(reason[1], INT32_MAX))
      absl::StrAppend(&text, "\n  | ", line);
  }
  return text + "\n";
}

// The code that the trial ran. The study's snapshot may be a later one.
std::string CodeOf(const v1::Study& study, const v1::Trial& trial) {
  if (trial.has_source()) return SourceText(trial.source());
  return trial.code_fingerprint() == study.code_fingerprint()
             ? study.source_directory()
             : "";
}

void AddCodeAndOutputs(const v1::Study& study, const v1::Trial& trial,
                       std::string& text) {
  AddField("Ran", {SiteText(study.config().job()), LocationOf(trial)}, text);
  AddField("Code", {CodeOf(study, trial)}, text);
  AddField("Commit", {trial.source_commit()}, text);
  AddField("Folder", {trial.directory()}, text);
  AddField("Uploaded", {trial.output_uri()}, text);
  if (trial.state() == v1::Trial::SUCCEEDED ||
      trial.state() == v1::Trial::STOPPED) {
    AddField("Model", {trial.model_uri()}, text);
  }
}

void AddRun(const v1::Study& study, const v1::Trial& run, std::string& text) {
  std::vector<std::string> metrics;
  for (const auto& [name, value] : run.metrics())
    metrics.push_back(absl::StrCat(name, "=", FormatNumber(value)));
  std::ranges::sort(metrics);
  AddField("Metrics", metrics, text);
  AddCodeAndOutputs(study, run, text);
}

}  // namespace

std::string BestTrialText(const v1::Study& study, const v1::Trial& best) {
  std::string text = absl::StrCat("Best trial: ", best.id(), "\n");
  AddField("Name", {best.display_name()}, text);
  AddField("Value", JudgedValues(study, best, FormatNumber), text);
  if (best.has_estimate()) {
    AddField("Estimate",
             {MetricOf(study) + "=" + EstimateText(best.estimate())}, text);
  }
  const v1::Confirmation& reruns = best.confirmation();
  if (reruns.means().contains(MetricOf(study))) {
    AddField("Reruns",
             {absl::StrCat(MetricOf(study), "=",
                           EstimateText(reruns.means().at(MetricOf(study))),
                           " over ", CountOf(reruns.succeeded(), "seed"))},
             text);
  }
  AddField("Parameters", Assignments(study, best, ValueText), text);
  if (!best.command().empty())
    AddField("Command", {ReproductionCommand(study.config().job(), best)},
             text);
  AddCodeAndOutputs(study, best, text);
  if (best.state() == v1::Trial::STOPPED) {
    AddField("Note",
             {HasFinalValue(best)
                  ? ""
                  : "this trial was STOPPED early, so it did not train to its "
                    "end",
              best.reason()},
             text);
  }
  return text;
}

std::string ParetoTable(const v1::Study& study,
                        const std::vector<v1::Trial>& trials) {
  const Screen screen = FindScreen(STDOUT_FILENO).value_or(Screen());
  // Here every row would have a star.
  v1::Study unmarked = study;
  unmarked.clear_best_trial();
  unmarked.clear_pareto_trial_ids();
  return RenderAll(TrialTable(unmarked, trials, OtherMetrics::kHidden,
                              absl::Now(), screen.columns),
                   screen);
}

std::string SummaryText(const v1::Study& study, const v1::Trial* run) {
  std::string text = Headline(study);
  AddField("Trials", {CountsText(study.counts())}, text);
  if (study.has_savings()) {
    AddField("Saved", {SavingsText(study.savings())}, text);
  }
  if (HasWinner(study) && HasTradeOff(study)) {
    return absl::StrCat(
        text, "Pareto set: trial",
        study.pareto_trial_ids_size() > 1 ? "s " : " ",
        Abbreviate(absl::StrJoin(study.pareto_trial_ids(), ", "), 300), "\n");
  }
  if (HasWinner(study)) return text + BestTrialText(study, study.best_trial());
  if (run != nullptr) {
    AddRun(study, *run, text);
  } else {
    AddField("Folder", {study.directory()}, text);
  }
  if (!MetricOf(study).empty()) {
    absl::StrAppend(&text, "No best trial: ", Printable(NoBestReason(study)),
                    ".\n");
  }
  return text;
}

}  // namespace kriger::cli
