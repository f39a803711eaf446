#include "cli/records.h"

#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/describe.h"
#include "client/json.h"
#include "study/criteria.h"
#include "study/values.h"

namespace kriger::cli {
namespace {

using client::JoinJson;
using client::JsonArray;
using client::JsonNumber;
using client::JsonObject;
using client::JsonString;

const char* JsonBoolean(bool truth) { return truth ? "true" : "false"; }

std::string JsonTime(bool present, const google::protobuf::Timestamp& time) {
  if (!present) return "null";
  return JsonString(absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", ToTime(time),
                                     absl::UTCTimeZone()));
}

std::string JsonInteger(int64_t number) { return absl::StrCat(number); }

template <typename Item, typename ToJson>
std::string JsonLines(const std::vector<Item>& items, ToJson to_json) {
  if (items.empty()) return "[]\n";
  return absl::StrCat("[\n  ", JoinJson(items, ",\n  ", to_json), "\n]\n");
}

std::string MetricsJson(const v1::Trial& trial) {
  JsonObject object;
  for (const auto& [name, value] :
       Metrics(trial.metrics().begin(), trial.metrics().end())) {
    object.Add(name, JsonNumber(value));
  }
  return object.Text();
}

std::string TextsJson(
    const google::protobuf::Map<std::string, std::string>& texts) {
  JsonObject object;
  for (const auto& [name, text] :
       std::map<std::string, std::string>(texts.begin(), texts.end())) {
    object.Add(name, JsonString(text));
  }
  return object.Text();
}

std::string EarlyStopJson(const v1::StoppingDecision& decision) {
  const v1::Forecast& forecast = decision.forecast();
  return JsonObject()
      .Add("outcome",
           JsonString(v1::StoppingDecision::Outcome_Name(decision.outcome())))
      .Add("step", decision.step())
      .Add("forecast", decision.has_forecast()
                           ? JsonObject()
                                 .Add("value", JsonNumber(forecast.value()))
                                 .Add("low", JsonNumber(forecast.low()))
                                 .Add("high", JsonNumber(forecast.high()))
                                 .Text()
                           : "null")
      .Text();
}

JsonObject& AddEstimate(const v1::Estimate& estimate, const char* key,
                        JsonObject& object) {
  return object.Add(key, JsonNumber(estimate.value()))
      .Add("low", estimate.has_low() ? JsonNumber(estimate.low()) : "null")
      .Add("high", estimate.has_high() ? JsonNumber(estimate.high()) : "null");
}

std::string EstimateJson(const v1::Estimate& estimate, const char* key) {
  JsonObject object;
  return AddEstimate(estimate, key, object).Text();
}

JsonObject ConfirmationObject(const v1::Confirmation& confirmation) {
  const auto& means = confirmation.means();
  JsonObject metrics;
  for (const auto& [name, mean] :
       std::map<std::string, v1::Estimate>(means.begin(), means.end())) {
    metrics.Add(name, EstimateJson(mean, "mean"));
  }
  return JsonObject()
      .Add("id", confirmation.trial_id())
      .Add("reruns", JsonArray(confirmation.run_ids(), JsonInteger))
      .Add("succeeded", confirmation.succeeded())
      .Add("failed", confirmation.failed())
      .Add("unfinished", confirmation.unfinished())
      .Add("metrics", metrics.Text())
      .Add("violations", JsonArray(confirmation.violations(), JsonString));
}

std::string ObjectiveJson(const Objective& objective) {
  return JsonObject()
      .Add("metric", JsonString(objective.metric()))
      .Add("goal", JsonString(objective.Score(1) > 0 ? "MAXIMIZE" : "MINIMIZE"))
      .Text();
}

std::string SavingsJson(const v1::Savings& savings) {
  const auto seconds = [](const google::protobuf::Duration& time) {
    return JsonNumber(absl::ToDoubleSeconds(ToDuration(time)));
  };
  return JsonObject()
      .Add("trials", savings.trials())
      .Add("stepsSpent", savings.steps_spent())
      .Add("stepsSaved", savings.steps_saved())
      .Add("secondsSpent", seconds(savings.time_spent()))
      .Add("secondsSaved", seconds(savings.time_saved()))
      .Text();
}

std::string StudyJson(const v1::Study& study) {
  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  JsonObject counts;
  for (const auto& [name, count] : NamedCounts(study.counts()))
    counts.Add(name, count);
  counts.Add("infeasible", study.counts().infeasible());
  counts.Add("confirmations", study.counts().confirmations());
  std::vector<Objective> objectives = Criteria(space).objectives();
  if (MetricOf(study).empty()) objectives.clear();
  return JsonObject()
      .Add("name", JsonString(study.config().name()))
      .Add("state", JsonString(v1::Study::State_Name(study.state())))
      .Add("reason", JsonString(study.reason()))
      .Add("goal", JsonString(v1::HyperparameterSpec::Goal_Name(space.goal())))
      .Add("metric",
           MetricOf(study).empty() ? "null" : JsonString(MetricOf(study)))
      .Add("maxTrials",
           space.has_max_trials() ? absl::StrCat(space.max_trials()) : "null")
      .Add("counts", counts.Text())
      .Add("stoppingCondition",
           study.stopping_condition() ==
                   v1::Study::STOPPING_CONDITION_UNSPECIFIED
               ? "null"
               : JsonString(v1::Study::StoppingCondition_Name(
                     study.stopping_condition())))
      .Add("savings",
           study.has_savings() ? SavingsJson(study.savings()) : "null")
      .Add("best",
           study.has_best_trial() ? TrialJson(study.best_trial()) : "null")
      .Add("description", JsonString(study.config().description()))
      .Add("labels", TextsJson(study.config().labels()))
      .Add("directory", JsonString(study.directory()))
      .Add("createTime", JsonTime(study.has_create_time(), study.create_time()))
      .Add("endTime", JsonTime(study.has_end_time(), study.end_time()))
      .Add("sourceDirectory", JsonString(study.source_directory()))
      .Add("sourceCommit", JsonString(study.source_commit()))
      .Add("objectives", JsonArray(objectives, ObjectiveJson))
      .Add("paretoSet", JsonArray(study.pareto_trial_ids(), JsonInteger))
      .Text();
}

// A spreadsheet runs a cell that starts like a formula, even in quotes; an
// apostrophe makes it text.
std::string CsvCell(absl::string_view raw) {
  std::string text = ToUtf8(raw);
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  const std::optional<double> number = ParseNumber(text);
  if (!start.empty() && absl::StrContains("=+-@", start.front()) &&
      !(number && std::isfinite(*number))) {
    text.insert(0, "'");
  }
  // Some spreadsheets split at semicolons and tabs too.
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string CsvRow(const std::vector<std::string>& cells) {
  return absl::StrJoin(cells, ",",
                       [](std::string* out, const std::string& cell) {
                         out->append(CsvCell(cell));
                       }) +
         "\n";
}

std::vector<std::string> CsvHeading(const std::vector<std::string>& params,
                                    const std::set<std::string>& metrics) {
  std::vector<std::string> heading = {"id", "state", "objective", "step"};
  const std::vector<std::string> last = {
      "reason",       "directory", "discarded", "name",       "description",
      "sourceCommit", "outputUri", "modelUri",  "violations", "confirms"};
  std::set<std::string> taken(heading.begin(), heading.end());
  taken.insert(last.begin(), last.end());
  const auto add = [&](const char* prefix, std::string name) {
    while (!taken.insert(name).second) name.insert(0, prefix);
    heading.push_back(std::move(name));
  };
  for (const std::string& name : params) add("params.", name);
  for (const std::string& name : metrics) add("metrics.", name);
  heading.insert(heading.end(), last.begin(), last.end());
  return heading;
}

}  // namespace

std::string TrialJson(const v1::Trial& trial) {
  return JsonObject()
      .Add("id", trial.id())
      .Add("state", JsonString(v1::Trial::State_Name(trial.state())))
      .Add("params", ParamsJson(trial.params()))
      .Add("objective",
           trial.has_objective() ? JsonNumber(trial.objective()) : "null")
      .Add("metrics", MetricsJson(trial))
      .Add("reason", JsonString(trial.reason()))
      .Add("directory", JsonString(trial.directory()))
      .Add("step", trial.has_step() ? absl::StrCat(trial.step()) : "null")
      .Add("earlyStop",
           trial.has_early_stop() ? EarlyStopJson(trial.early_stop()) : "null")
      .Add("discarded", JsonBoolean(trial.discarded()))
      .Add("attempts", trial.attempts_size())
      .Add("location", JsonString(LocationOf(trial)))
      .Add("seed", trial.seed())
      .Add("command", JsonArray(trial.command(), JsonString))
      .Add("workingDir", JsonString(trial.working_dir()))
      .Add("createTime", JsonTime(trial.has_create_time(), trial.create_time()))
      .Add("startTime", JsonTime(trial.has_start_time(), trial.start_time()))
      .Add("endTime", JsonTime(trial.has_end_time(), trial.end_time()))
      .Add("name", JsonString(trial.display_name()))
      .Add("description", JsonString(trial.description()))
      .Add("source", JsonString(SourceText(trial.source())))
      .Add("inputs", TextsJson(trial.inputs()))
      .Add("sourceCommit", JsonString(trial.source_commit()))
      .Add("outputUri", JsonString(trial.output_uri()))
      .Add("modelUri", JsonString(trial.model_uri()))
      .Add("violations", JsonArray(trial.violations(), JsonString))
      .Add("confirms",
           trial.confirms() > 0 ? JsonInteger(trial.confirms()) : "null")
      .Add("estimate", trial.has_estimate()
                           ? EstimateJson(trial.estimate(), "value")
                           : "null")
      .Add("confirmation", trial.has_confirmation()
                               ? ConfirmationObject(trial.confirmation()).Text()
                               : "null")
      .Text();
}

std::string TrialsJson(const std::vector<v1::Trial>& trials) {
  return JsonLines(trials, TrialJson);
}

std::string StudiesJson(const std::vector<v1::Study>& studies) {
  return JsonLines(studies, StudyJson);
}

std::string ConfirmationsJson(
    const v1::Study& study,
    const std::vector<v1::Confirmation>& confirmations) {
  return JsonLines(confirmations, [&](const v1::Confirmation& confirmation) {
    JsonObject object = ConfirmationObject(confirmation);
    const auto mean = confirmation.means().find(MetricOf(study));
    if (mean != confirmation.means().end()) {
      return AddEstimate(mean->second, "mean", object).Text();
    }
    return object.Add("mean", "null")
        .Add("low", "null")
        .Add("high", "null")
        .Text();
  });
}

std::string TrialsCsv(const v1::Study& study,
                      const std::vector<v1::Trial>& trials) {
  const std::vector<std::string> params = ParameterNames(study, trials);
  const std::set<std::string> metrics = MetricNames(trials);
  std::string csv = CsvRow(CsvHeading(params, metrics));
  for (const v1::Trial& trial : trials) {
    std::vector<std::string> row = {
        absl::StrCat(trial.id()), v1::Trial::State_Name(trial.state()),
        trial.has_objective() ? FormatNumber(trial.objective()) : "",
        trial.has_step() ? absl::StrCat(trial.step()) : ""};
    for (const std::string& name : params) {
      const auto value = trial.params().find(name);
      row.push_back(value == trial.params().end() ? ""
                                                  : ValueText(value->second));
    }
    for (const std::string& name : metrics) {
      const auto value = trial.metrics().find(name);
      const bool shown =
          value != trial.metrics().end() && std::isfinite(value->second);
      row.push_back(shown ? FormatNumber(value->second) : "");
    }
    row.insert(row.end(),
               {trial.reason(), trial.directory(),
                JsonBoolean(trial.discarded()), trial.display_name(),
                trial.description(), trial.source_commit(), trial.output_uri(),
                trial.model_uri(), absl::StrJoin(trial.violations(), "; "),
                trial.confirms() > 0 ? JsonInteger(trial.confirms()) : ""});
    csv += CsvRow(row);
  }
  return csv;
}

}  // namespace kriger::cli
