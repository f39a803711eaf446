// Trials and studies in words and tables, for people.

#ifndef KRIGER_CLI_DESCRIBE_H_
#define KRIGER_CLI_DESCRIBE_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "cli/layout.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// The objective's metric, or "".
inline const std::string& MetricOf(const v1::Study& study) {
  return study.config().hyperparameters().hyperparameter_metric_tag();
}

// Adds "  Label:  text", with each further entry under the first.
void AddField(absl::string_view label, const std::vector<std::string>& entries,
              std::string& text);

// "minimize loss", or "".
std::string GoalText(const v1::Study& study);

// "Study digits: minimize loss in 30 trials, 4 at a time".
std::string PlanText(const v1::Study& study);

// "kriger VERB STUDY", ready to paste.
std::string CommandFor(absl::string_view verb, const v1::Study& study);

// Each count under its state's name in lower case.
std::vector<std::pair<const char*, int>> NamedCounts(
    const v1::TrialCounts& counts);

// "8 succeeded, 2 failed", without the states that no trial has.
std::string CountsText(const v1::TrialCounts& counts);

// The trials that have ended and count towards the budget.
int CountEnded(const v1::TrialCounts& counts);

// How many trials the study will have, as far as can be told.
int CountExpected(const v1::Study& study);

// "12/30".
std::string ProgressText(const v1::Study& study);

// The search space's names in its order, then any others that `trials` have.
std::vector<std::string> ParameterNames(const v1::Study& study,
                                        const std::vector<v1::Trial>& trials);

// "lr=0.001 layers=3", rounded.
std::string ParamsText(const v1::Study& study, const v1::Trial& trial);

// "trial 3 SUCCEEDED: loss=0.25", with the reason if there is one.
std::string OutcomeText(const v1::Study& study, const v1::Trial& trial);

// A shell line that runs what the trial ran, where it ran it.
std::string ReproductionCommand(const v1::Trial& trial);

// How long the latest attempt has run.
absl::Duration RunningTime(const v1::Trial& trial, absl::Time now);

// A star marks the study's best trial.
std::vector<Line> TrialTable(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             absl::Time now, int width);

std::vector<Line> StudyTable(const std::vector<v1::Study>& studies, int width);

// The study's best trial, which it must have, with exact values.
std::string BestTrialText(const v1::Study& study);

// How the study ended, and its best trial.
std::string SummaryText(const v1::Study& study);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_DESCRIBE_H_
