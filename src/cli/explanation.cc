#include "cli/explanation.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/findings.h"
#include "cli/summary.h"
#include "cli/text.h"
#include "config/scalars.h"
#include "study/objective.h"
#include "study/series.h"

namespace kriger::cli {
namespace {

using Decision = v1::StoppingDecision;

std::string RuleText(const v1::HyperparameterSpec& space) {
  if (!space.enable_trial_early_stopping()) {
    return "none; enableTrialEarlyStopping: true turns early stopping on";
  }
  const v1::EarlyStoppingSpec& spec = space.early_stopping();
  std::vector<std::string> parts = {v1::EarlyStoppingSpec::Rule_Name(
      std::max(spec.rule(), v1::EarlyStoppingSpec::FORECAST))};
  if (spec.has_reduction_factor()) {
    parts.push_back(absl::StrCat("reductionFactor ", spec.reduction_factor()));
  }
  if (spec.has_patience()) {
    parts.push_back(absl::StrCat("patience ", spec.patience()));
  }
  if (spec.has_min_delta()) {
    parts.push_back(absl::StrCat("minDelta ", spec.min_delta()));
  }
  if (spec.min_steps() > 0) {
    parts.push_back(absl::StrCat("not before step ", spec.min_steps()));
  }
  if (spec.has_min_duration()) {
    parts.push_back("not before " +
                    config::DurationText(ToDuration(spec.min_duration())));
  }
  return absl::StrJoin(parts, ", ");
}

std::string SampleText(const Series::Sample& sample) {
  return absl::StrCat(RoundedNumber(sample.value), " at step ", sample.step);
}

std::string CurveText(const v1::Study& study, const v1::Trial& trial) {
  const auto curve =
      std::ranges::find(trial.curves(), MetricOf(study), &v1::Curve::metric);
  if (curve == trial.curves().end()) return "";
  Series series;
  for (int i = 0; i < curve->steps_size(); ++i) {
    series.Add(curve->steps(i), curve->values(i));
  }
  std::string text =
      absl::StrCat(MetricOf(study), " ", SampleText(series.samples().front()));
  if (curve->steps_size() == 1) return text + ", its only report";
  absl::StrAppend(&text, ", ", SampleText(series.last()));
  const auto best = Objective(study.config().hyperparameters()).Best(series);
  if (best && best->step != series.last().step) {
    absl::StrAppend(&text, "; best ", SampleText(*best));
  }
  return text;
}

std::string StandingText(const v1::Study& study, const v1::Trial& trial) {
  const v1::Trial& best = study.best_trial();
  if (!best.has_objective()) return "";
  if (best.id() == trial.id()) return "this trial";
  return absl::StrCat("trial ", best.id(), ", with ", MetricOf(study), "=",
                      RoundedNumber(best.objective()));
}

std::string ForecastText(const v1::Forecast& forecast) {
  return absl::StrCat(RoundedNumber(forecast.value()),
                      " had it run to its end; two chances in three of ",
                      RoundedNumber(forecast.low()), " to ",
                      RoundedNumber(forecast.high()));
}

std::string ConsequenceText(const v1::Trial& trial) {
  if (trial.discarded()) return "it is discarded, so it counts for nothing";
  if (trial.state() == v1::Trial::FAILED) {
    return "the search learns from it as a failure";
  }
  if (HasFinalValue(trial)) {
    return "its value counts as final, and competes for the best";
  }
  return absl::StrCat("the search learns from ",
                      trial.early_stop().has_forecast()
                          ? "the forecast and its spread"
                          : "its last value, as an uncertain one",
                      "; it is the best only if no trial finishes");
}

void AddDecision(const Decision& decision, std::string& text) {
  AddField(absl::StrCat("Step ", decision.step()),
           {absl::StrCat(decision.outcome() == Decision::CONTINUE ? "went on: "
                                                                  : "STOP: ",
                         decision.reason())},
           text);
}

// "12 hopeless, at steps 1 to 27 (median 2)", or "" for none.
std::string StopsText(const std::vector<v1::Trial>& trials,
                      Decision::Outcome outcome, const char* word) {
  std::vector<int64_t> steps;
  for (const v1::Trial& trial : trials) {
    if (!trial.discarded() && trial.early_stop().outcome() == outcome) {
      steps.push_back(trial.early_stop().step());
    }
  }
  if (steps.empty()) return "";
  std::ranges::sort(steps);
  const std::string start = absl::StrCat(steps.size(), " ", word, ", at step");
  if (steps.front() == steps.back()) return absl::StrCat(start, " ", steps[0]);
  return absl::StrCat(start, "s ", steps.front(), " to ", steps.back(),
                      " (median ", steps[(steps.size() - 1) / 2], ")");
}

// None for a trial that ran once, on this machine.
std::vector<std::string> AttemptLines(const v1::Trial& trial) {
  std::vector<std::string> lines;
  if (trial.attempts_size() < 2 && LocationOf(trial).empty()) return lines;
  for (const v1::Attempt& attempt : trial.attempts()) {
    const std::string& place =
        attempt.location().empty() ? attempt.executor() : attempt.location();
    lines.push_back(absl::StrCat(
        attempt.number(), ": ", place.empty() ? "asked for" : place,
        attempt.outcome().empty() ? "" : "; ", FirstLine(attempt.outcome())));
  }
  return lines;
}

std::string StoppingSection(const v1::Study& study,
                            const std::vector<v1::Trial>& trials) {
  std::string text = "Early stopping\n";
  AddField("Rule", {RuleText(study.config().hyperparameters())}, text);
  AddField("Stopped",
           {StopsText(trials, Decision::HOPELESS, "hopeless"),
            StopsText(trials, Decision::PLATEAU, "on a plateau"),
            StopsText(trials, Decision::DIVERGED, "diverged")},
           text);
  if (std::ranges::any_of(trials, &v1::Trial::has_early_stop)) {
    AddField("Reasons", {CommandFor("explain", study) + " TRIAL"}, text);
  }
  return text;
}

}  // namespace

std::string TrialExplanation(const v1::Study& study, const v1::Trial& trial) {
  std::string text = absl::StrCat("Trial ", trial.id(), " ",
                                  v1::Trial::State_Name(trial.state()), "\n");
  AddField("Reason", {trial.reason()}, text);
  AddField("Parameters", {ParamsText(study, trial)}, text);
  AddField("Attempts", AttemptLines(trial), text);
  AddField("Curve", {CurveText(study, trial)}, text);
  if (trial.early_stop().has_forecast()) {
    AddField("Forecast", {ForecastText(trial.early_stop().forecast())}, text);
  }
  AddField("Best", {StandingText(study, trial)}, text);
  if (trial.has_early_stop())
    AddField("Effect", {ConsequenceText(trial)}, text);

  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  text += "Early stopping\n";
  AddField("Rule", {RuleText(space)}, text);
  const auto& decisions = trial.decisions();
  for (int i = 0; i < decisions.size(); ++i) {
    const bool is_repeated = i + 1 < decisions.size() &&
                             decisions[i + 1].reason() == decisions[i].reason();
    if (!is_repeated) AddDecision(decisions[i], text);
  }
  if (trial.has_early_stop()) {
    AddDecision(trial.early_stop(), text);
  } else if (trial.decisions().empty() && space.enable_trial_early_stopping()) {
    AddField("Decisions", {"none: the rule has had no cause to act"}, text);
  }
  return text;
}

std::string StudyExplanation(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             const std::vector<v1::Explanation>& explanations) {
  return SummaryText(study) + FindingsText(study, explanations) +
         StoppingSection(study, trials);
}

}  // namespace kriger::cli
