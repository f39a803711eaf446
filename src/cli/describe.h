// Trials and studies in words, for people.

#ifndef KRIGER_CLI_DESCRIBE_H_
#define KRIGER_CLI_DESCRIBE_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// The objective's metric, or "".
inline const std::string& MetricOf(const v1::Study& study) {
  return study.config().hyperparameters().hyperparameter_metric_tag();
}

inline bool HasSearchSpace(const v1::Study& study) {
  return !study.config().hyperparameters().params().empty();
}

// Without an objective, the server's best trial is only the first to succeed.
inline bool HasWinner(const v1::Study& study) {
  return study.has_best_trial() && !MetricOf(study).empty();
}

inline bool HasTradeOff(const v1::Study& study) {
  return !study.config().hyperparameters().metrics().empty();
}

// Whether it is the best trial, or one of the Pareto set.
bool IsWinner(const v1::Study& study, const v1::Trial& trial);

// The metrics of the objectives and then of the limits.
std::vector<std::string> JudgedMetrics(const v1::Study& study);

// NAME=VALUE for each of those that the trial has.
std::vector<std::string> JudgedValues(const v1::Study& study,
                                      const v1::Trial& trial,
                                      std::string (*format)(double));

// Why the study has no best trial.
std::string NoBestReason(const v1::Study& study);

// "0.31 (0.29 to 0.33)".
std::string EstimateText(const v1::Estimate& estimate);

// Adds "  Label:  text", with each further entry under the first.
void AddField(absl::string_view label, const std::vector<std::string>& entries,
              std::string& text);

// "minimize loss", "maximize accuracy and minimize ms", or "".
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

// Those that any of `trials` has.
std::set<std::string> MetricNames(const std::vector<v1::Trial>& trials);

std::string RoundedValue(const v1::ParameterValue& value);

// NAME=VALUE for each of the trial's parameters.
std::vector<std::string> Assignments(
    const v1::Study& study, const v1::Trial& trial,
    std::string (*format)(const v1::ParameterValue&));

// "trial 3", or with its name "trial 3 (baseline)".
std::string TrialTitle(const v1::Trial& trial);

// "lr=0.001 layers=3", rounded.
std::string ParamsText(const v1::Study& study, const v1::Trial& trial);

// "trial 3 SUCCEEDED: loss=0.25", with the reason if there is one.
std::string OutcomeText(const v1::Study& study, const v1::Trial& trial);

// Whether the trial runs in a copy of a snapshot, which goes when it ends.
bool RunsInCopy(const v1::JobSpec& job, const v1::Trial& trial);

// Where the executor has put the latest attempt, or "".
const std::string& LocationOf(const v1::Trial& trial);

// What the job's commands run within, unless that is this machine: "in the
// image python:3.12", "in a Slurm job". Otherwise "".
std::string SiteText(const v1::JobSpec& job);

// Its path or URI.
std::string SourceText(const v1::SourceSpec& source);

// A shell line that runs what the trial ran and, unless that was in a copy,
// where it ran it. It is one for a shell at the job's SiteText.
std::string ReproductionCommand(const v1::JobSpec& job, const v1::Trial& trial);

// How long the latest attempt has run.
absl::Duration RunningTime(const v1::Trial& trial, absl::Time now);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_DESCRIBE_H_
