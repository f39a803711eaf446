#include "cli/describe.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/text.h"
#include "study/arguments.h"
#include "study/objective.h"
#include "study/search_space.h"
#include "study/validation.h"
#include "study/values.h"

namespace kriger::cli {
namespace {

std::string RoundedValue(const v1::ParameterValue& value) {
  return value.has_double_value() ? RoundedNumber(value.double_value())
                                  : ValueText(value);
}

// NAME=VALUE for each of the trial's parameters.
std::vector<std::string> Assignments(
    const v1::Study& study, const v1::Trial& trial,
    std::string (*format)(const v1::ParameterValue&)) {
  std::vector<std::string> words =
      OrderedNames(study.config().hyperparameters(), trial.params());
  for (std::string& word : words) {
    word += "=" + PrintableWord(format(trial.params().at(word)));
  }
  return words;
}

Span StateCell(const v1::Trial& trial) {
  const std::string& name = v1::Trial::State_Name(trial.state());
  if (trial.discarded()) return {name + " (discarded)", Style::kDim};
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

Line TrialRow(const v1::Study& study, const v1::Trial& trial,
              const std::vector<std::string>& params, absl::Time now) {
  const bool is_best = trial.id() == study.best_trial().id();
  const Style style = is_best ? Style::kBold : Style::kPlain;
  Line row = {{absl::StrCat(is_best ? "* " : "", trial.id()), style},
              StateCell(trial)};
  if (!MetricOf(study).empty()) {
    row.push_back(
        {trial.has_objective() ? RoundedNumber(trial.objective()) : "", style});
    row.push_back({trial.has_step() ? absl::StrCat(trial.step()) : ""});
  }
  const bool timed =
      trial.has_start_time() && trial.state() != v1::Trial::QUEUED;
  row.push_back({timed ? ShortDuration(RunningTime(trial, now)) : ""});
  for (const std::string& name : params) {
    const auto value = trial.params().find(name);
    row.push_back(
        {value == trial.params().end() ? "" : RoundedValue(value->second)});
  }
  row.push_back({trial.reason(), Style::kDim});
  return row;
}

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

}  // namespace

void AddField(absl::string_view label, const std::vector<std::string>& entries,
              std::string& text) {
  constexpr size_t kIndent = 14;
  std::string margin = absl::StrCat("  ", label, ":");
  for (const std::string& entry : entries) {
    if (entry.empty()) continue;
    margin.resize(kIndent, ' ');
    absl::StrAppend(&text, margin, Printable(entry), "\n");
    margin.clear();
  }
}

std::string GoalText(const v1::Study& study) {
  if (MetricOf(study).empty()) return "";
  return absl::StrCat(absl::AsciiStrToLower(v1::HyperparameterSpec::Goal_Name(
                          study.config().hyperparameters().goal())),
                      " ", MetricOf(study));
}

std::string PlanText(const v1::Study& study) {
  std::string text = absl::StrCat("Study ", study.config().name(), ": ");
  if (!MetricOf(study).empty()) absl::StrAppend(&text, GoalText(study), " in ");
  text += CountOf(std::max(CountExpected(study), 1), "trial");
  const int parallel = study.config().hyperparameters().max_parallel_trials();
  if (parallel > 1 && HasCommand(study.config())) {
    absl::StrAppend(&text, ", ", parallel, " at a time");
  }
  return text;
}

std::string CommandFor(absl::string_view verb, const v1::Study& study) {
  return absl::StrCat("kriger ", verb, " ",
                      PrintableWord(study.config().name()));
}

std::vector<std::pair<const char*, int>> NamedCounts(
    const v1::TrialCounts& counts) {
  return {{"queued", counts.queued()},       {"running", counts.running()},
          {"succeeded", counts.succeeded()}, {"stopped", counts.stopped()},
          {"failed", counts.failed()},       {"cancelled", counts.cancelled()},
          {"discarded", counts.discarded()}};
}

std::string CountsText(const v1::TrialCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : NamedCounts(counts)) {
    if (count > 0) parts.push_back(absl::StrCat(count, " ", name));
  }
  return parts.empty() ? "none" : absl::StrJoin(parts, ", ");
}

int CountEnded(const v1::TrialCounts& counts) {
  return counts.succeeded() + counts.stopped() + counts.failed() +
         counts.cancelled();
}

int CountExpected(const v1::Study& study) {
  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  const v1::TrialCounts& counts = study.counts();
  const int existing = CountEnded(counts) + counts.running() + counts.queued();
  if (study.state() == v1::Study::COMPLETED) return existing;
  const double possible =
      std::min<double>(space.max_trials(), SearchSpace(space).CountPoints());
  return std::max(existing, static_cast<int>(possible));
}

std::string ProgressText(const v1::Study& study) {
  return absl::StrCat(CountEnded(study.counts()), "/", CountExpected(study));
}

std::vector<std::string> ParameterNames(const v1::Study& study,
                                        const std::vector<v1::Trial>& trials) {
  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  ParamMap all;
  for (const v1::ParameterSpec& spec : space.params())
    all[spec.parameter_name()];
  for (const v1::Trial& trial : trials) {
    all.insert(trial.params().begin(), trial.params().end());
  }
  return OrderedNames(space, all);
}

std::string ParamsText(const v1::Study& study, const v1::Trial& trial) {
  return absl::StrJoin(Assignments(study, trial, RoundedValue), " ");
}

std::string OutcomeText(const v1::Study& study, const v1::Trial& trial) {
  std::string text = absl::StrCat("trial ", trial.id(), " ",
                                  v1::Trial::State_Name(trial.state()));
  if (trial.has_objective()) {
    absl::StrAppend(&text, ": ", MetricOf(study), "=",
                    RoundedNumber(trial.objective()));
  }
  if (!trial.reason().empty()) {
    absl::StrAppend(&text, trial.has_objective() ? "; " : ": ", trial.reason());
  }
  return Printable(text);
}

std::string ReproductionCommand(const v1::Trial& trial) {
  std::vector<std::string> words;
  if (!trial.working_dir().empty()) {
    words = {"cd", PrintableWord(trial.working_dir()), "&&"};
  }
  for (const std::string& word : trial.command())
    words.push_back(PrintableWord(word));
  return absl::StrJoin(words, " ");
}

absl::Duration RunningTime(const v1::Trial& trial, absl::Time now) {
  return (trial.has_end_time() ? ToTime(trial.end_time()) : now) -
         ToTime(trial.start_time());
}

std::vector<Line> TrialTable(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             absl::Time now, int width) {
  const std::vector<std::string> params = ParameterNames(study, trials);
  std::vector<Column> columns = {{.title = "TRIAL", .align_right = true},
                                 {.title = "STATE"}};
  if (!MetricOf(study).empty()) {
    columns.push_back({.title = MetricOf(study), .align_right = true});
    columns.push_back({.title = "STEP", .align_right = true, .optional = true});
  }
  columns.push_back({.title = "TIME", .align_right = true, .optional = true});
  for (const std::string& name : params)
    columns.push_back({.title = name, .optional = true});
  columns.push_back({.title = "REASON", .optional = true});

  std::vector<Line> rows;
  rows.reserve(trials.size());
  for (const v1::Trial& trial : trials)
    rows.push_back(TrialRow(study, trial, params, now));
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
         {study.has_best_trial() ? RoundedNumber(study.best_trial().objective())
                                 : ""},
         {GoalText(study)},
         {absl::FormatTime("%Y-%m-%d %H:%M", ToTime(study.create_time()),
                           absl::LocalTimeZone())}});
  }
  return LayOutTable({{.title = "STUDY"},
                      {.title = "STATE"},
                      {.title = "TRIALS", .align_right = true},
                      {.title = "BEST", .align_right = true},
                      {.title = "GOAL", .optional = true},
                      {.title = "CREATED", .optional = true}},
                     std::move(rows), width);
}

std::string BestTrialText(const v1::Study& study) {
  const v1::Trial& best = study.best_trial();
  std::string text = absl::StrCat("Best trial: ", best.id(), "\n");
  if (best.has_objective()) {
    AddField(
        "Value",
        {absl::StrCat(MetricOf(study), "=", FormatNumber(best.objective()))},
        text);
  }
  AddField("Parameters", Assignments(study, best, ValueText), text);
  if (!best.command().empty())
    AddField("Command", {ReproductionCommand(best)}, text);
  AddField("Folder", {best.directory()}, text);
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

std::string SummaryText(const v1::Study& study) {
  std::string text = Printable(absl::StrCat(
                         "Study ", study.config().name(), " ",
                         v1::Study::State_Name(study.state()),
                         study.reason().empty() ? "" : ": ", study.reason())) +
                     "\n";
  AddField("Trials", {CountsText(study.counts())}, text);
  if (study.has_savings()) {
    AddField("Saved", {SavingsText(study.savings())}, text);
  }
  if (study.has_best_trial()) return text + BestTrialText(study);
  AddField("Folder", {study.directory()}, text);
  if (!MetricOf(study).empty()) {
    absl::StrAppend(&text, "No best trial: none has ended with a value of ",
                    Printable(MetricOf(study)), ".\n");
  }
  return text;
}

}  // namespace kriger::cli
