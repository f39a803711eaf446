#include "cli/summary.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/describe.h"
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

std::string BestTrialText(const v1::Study& study) {
  const v1::Trial& best = study.best_trial();
  std::string text = absl::StrCat("Best trial: ", best.id(), "\n");
  AddField("Name", {best.display_name()}, text);
  if (best.has_objective()) {
    AddField(
        "Value",
        {absl::StrCat(MetricOf(study), "=", FormatNumber(best.objective()))},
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

std::string SummaryText(const v1::Study& study, const v1::Trial* run) {
  std::string text = Headline(study);
  AddField("Trials", {CountsText(study.counts())}, text);
  if (study.has_savings()) {
    AddField("Saved", {SavingsText(study.savings())}, text);
  }
  if (HasWinner(study)) return text + BestTrialText(study);
  if (run != nullptr) {
    AddRun(study, *run, text);
  } else {
    AddField("Folder", {study.directory()}, text);
  }
  if (!MetricOf(study).empty()) {
    absl::StrAppend(&text, "No best trial: none has ended with a value of ",
                    Printable(MetricOf(study)), ".\n");
  }
  return text;
}

}  // namespace kriger::cli
