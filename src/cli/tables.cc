#include "cli/tables.h"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/text.h"

namespace kriger::cli {
namespace {

Span StateCell(const v1::Trial& trial) {
  const std::string& name = v1::Trial::State_Name(trial.state());
  if (trial.discarded()) return {name + " (discarded)", Style::kDim};
  if (!trial.violations().empty() && trial.state() != v1::Trial::RUNNING) {
    return {name + " (infeasible)", Style::kDim};
  }
  switch (trial.state()) {
    case v1::Trial::RUNNING:
      return {name, Style::kCyan};
    case v1::Trial::SUCCEEDED:
      return {name, Style::kGreen};
    case v1::Trial::STOPPED:
      return {name, Style::kYellow};
    case v1::Trial::FAILED:
      return {name, Style::kRed};
    default:
      return {name, Style::kDim};
  }
}

// The trial's own value, or else the job's fixed one that others replace.
Span ParameterCell(const v1::Study& study, const v1::Trial& trial,
                   const std::string& name) {
  if (trial.params().contains(name))
    return {RoundedValue(trial.params().at(name))};
  const auto& fixed = study.config().job().fixed_params();
  return {fixed.contains(name) ? RoundedValue(fixed.at(name)) : "",
          Style::kDim};
}

Span MetricCell(const v1::Trial& trial, const std::string& name, Style style) {
  return {trial.metrics().contains(name)
              ? RoundedNumber(trial.metrics().at(name))
              : "",
          style};
}

// `judged` has the metrics that count beside the first objective.
Line TrialRow(const v1::Study& study, const v1::Trial& trial,
              const std::vector<std::string>& judged,
              const std::vector<std::string>& params,
              const std::set<std::string>& metrics, absl::Time now) {
  const bool is_best = IsWinner(study, trial);
  const Style style = is_best ? Style::kBold : Style::kPlain;
  Line row = {
      {absl::StrCat(is_best ? "* " : "", trial.id()), style},
      {trial.confirms() > 0 ? absl::StrCat("rerun of ", trial.confirms())
                            : trial.display_name(),
       style},
      StateCell(trial)};
  if (!MetricOf(study).empty()) {
    row.push_back(
        {trial.has_objective() ? RoundedNumber(trial.objective()) : "", style});
    row.push_back({trial.has_estimate() ? EstimateText(trial.estimate()) : ""});
    for (const std::string& name : judged) {
      row.push_back(MetricCell(trial, name, style));
    }
    row.push_back({trial.has_step() ? absl::StrCat(trial.step()) : ""});
  }
  const bool timed =
      trial.has_start_time() && trial.state() != v1::Trial::QUEUED;
  row.push_back({timed ? ShortDuration(RunningTime(trial, now)) : ""});
  for (const std::string& name : params)
    row.push_back(ParameterCell(study, trial, name));
  for (const std::string& name : metrics) {
    row.push_back(MetricCell(trial, name, Style::kPlain));
  }
  row.push_back({FirstLine(trial.reason()), Style::kDim});
  row.push_back({LocationOf(trial), Style::kDim});
  row.push_back({trial.description(), Style::kDim});
  return row;
}

std::string LabelsText(const v1::Study& study) {
  const std::map<std::string, std::string> sorted(
      study.config().labels().begin(), study.config().labels().end());
  return absl::StrJoin(sorted, ",", absl::PairFormatter("="));
}

}  // namespace

std::vector<Line> TrialTable(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             OtherMetrics other_metrics, absl::Time now,
                             int width) {
  const std::vector<std::string> params = ParameterNames(study, trials);
  std::set<std::string> metrics;
  if (other_metrics == OtherMetrics::kShown) metrics = MetricNames(trials);
  std::vector<std::string> judged;
  if (!MetricOf(study).empty()) judged = JudgedMetrics(study);
  for (const std::string& name : judged) metrics.erase(name);
  std::erase(judged, MetricOf(study));

  std::vector<Column> columns = {{.title = "TRIAL", .align_right = true},
                                 {.title = "NAME", .needs_text = true},
                                 {.title = "STATE"}};
  if (!MetricOf(study).empty()) {
    columns.push_back({.title = MetricOf(study), .align_right = true});
    columns.push_back({.title = "ESTIMATE", .needs_text = true});
    for (const std::string& name : judged) {
      columns.push_back({.title = name, .align_right = true});
    }
    columns.push_back({.title = "STEP", .align_right = true, .optional = true});
  }
  columns.push_back({.title = "TIME", .align_right = true, .optional = true});
  for (const std::string& name : params)
    columns.push_back({.title = name, .optional = true});
  for (const std::string& name : metrics)
    columns.push_back({.title = name, .align_right = true, .optional = true});
  for (const char* title : {"REASON", "LOCATION", "DESCRIPTION"})
    columns.push_back({.title = title, .optional = true, .needs_text = true});

  std::vector<Line> rows;
  rows.reserve(trials.size());
  for (const v1::Trial& trial : trials)
    rows.push_back(TrialRow(study, trial, judged, params, metrics, now));
  return LayOutTable(columns, std::move(rows), width);
}

std::vector<Line> ConfirmationTable(
    const v1::Study& study, const std::vector<v1::Confirmation>& confirmations,
    const std::vector<v1::Trial>& trials, int width) {
  const std::vector<std::string> metrics = JudgedMetrics(study);
  std::vector<Column> columns = {
      {.title = "TRIAL", .align_right = true},
      {.title = "RERUNS", .align_right = true},
      {.title = "first " + MetricOf(study), .align_right = true}};
  for (const std::string& metric : metrics) {
    columns.push_back({.title = "mean " + metric + " (95% interval)"});
  }
  columns.push_back({.title = "NOTE", .needs_text = true});
  columns.push_back({.title = "PARAMETERS", .optional = true});
  std::vector<Line> rows;
  for (const v1::Confirmation& own : confirmations) {
    const v1::Trial& trial = trials[own.trial_id() - 1];
    Line row = {{absl::StrCat(trial.id())},
                {absl::StrCat(own.succeeded())},
                MetricCell(trial, MetricOf(study), Style::kDim)};
    for (const std::string& metric : metrics) {
      row.push_back({own.means().contains(metric)
                         ? EstimateText(own.means().at(metric))
                         : ""});
    }
    std::vector<std::string> notes(own.violations().begin(),
                                   own.violations().end());
    if (own.failed() > 0)
      notes.push_back(absl::StrCat(own.failed(), " failed"));
    if (own.unfinished() > 0) {
      notes.push_back(absl::StrCat(own.unfinished(), " to come"));
    }
    row.push_back({absl::StrJoin(notes, "; "), Style::kYellow});
    row.push_back({ParamsText(study, trial)});
    rows.push_back(std::move(row));
  }
  return LayOutTable(columns, std::move(rows), width);
}

std::vector<Line> StudyTable(const std::vector<v1::Study>& studies, int width) {
  std::vector<Line> rows;
  rows.reserve(studies.size());
  for (const v1::Study& study : studies) {
    rows.push_back(
        {{study.config().name()},
         {v1::Study::State_Name(study.state())},
         {ProgressText(study)},
         {!HasWinner(study)    ? ""
          : HasTradeOff(study) ? CountOf(study.pareto_trial_ids_size(), "trial")
                               : RoundedNumber(study.best_trial().objective())},
         {GoalText(study)},
         {absl::FormatTime("%Y-%m-%d %H:%M", ToTime(study.create_time()),
                           absl::LocalTimeZone())},
         {LabelsText(study)},
         {FirstLine(study.config().description()), Style::kDim}});
  }
  return LayOutTable(
      {{.title = "STUDY"},
       {.title = "STATE"},
       {.title = "TRIALS", .align_right = true},
       {.title = "BEST", .align_right = true},
       {.title = "GOAL", .optional = true},
       {.title = "CREATED", .optional = true},
       {.title = "LABELS", .optional = true, .needs_text = true},
       {.title = "DESCRIPTION", .optional = true, .needs_text = true}},
      std::move(rows), width);
}

}  // namespace kriger::cli
