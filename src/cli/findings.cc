#include "cli/findings.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/layout.h"
#include "cli/text.h"
#include "client/json.h"
#include "study/parameter.h"
#include "study/values.h"

namespace kriger::cli {
namespace {

using client::JsonArray;
using client::JsonNumber;
using client::JsonObject;
using client::JsonString;
using Finding = v1::ParameterFinding;

constexpr absl::Duration kPatienceForSummary = absl::Seconds(20);

template <typename Items, typename ToText>
std::string Join(const Items& items, ToText to_text) {
  return absl::StrJoin(items, ", ", [&](std::string* out, const auto& item) {
    out->append(to_text(item));
  });
}

// Each sentence as an item of a list, but for those that were `said` before. A
// command that ends one gets a line of its own, to be copied.
template <typename Sentences>
std::string Bullets(const Sentences& sentences,
                    std::vector<std::string>& said) {
  std::string text;
  for (const std::string& sentence : sentences) {
    if (std::ranges::count(said, sentence) > 0) continue;
    said.push_back(sentence);
    absl::StrAppend(
        &text, "  - ",
        absl::StrReplaceAll(Printable(sentence),
                            {{" with: kriger ", " with:\n      kriger "}}),
        "\n");
  }
  return text;
}

std::string Percent(double share) {
  return absl::StrCat(std::lround(100 * share), "%");
}

std::string GoodText(const Parameter& parameter, const Finding& finding) {
  if (!finding.has_good()) return "";
  const v1::ValueSet& good = finding.good();
  if (!good.has_min_value()) {
    return good.values_size() == parameter.size()
               ? "any"
               : Join(good.values(), ValueText);
  }
  std::string text = FormatNumber(good.min_value());
  if (good.min_value() == parameter.FromUnit(0) &&
      good.max_value() == parameter.FromUnit(1)) {
    text = "any";
  } else if (good.min_value() < good.max_value()) {
    absl::StrAppend(&text, " to ", FormatNumber(good.max_value()));
  }
  if (finding.pressed_bound() == Finding::BOUND_UNSPECIFIED) return text;
  return absl::StrCat(
      text, ", best at the ",
      finding.pressed_bound() == Finding::UPPER ? "upper" : "lower", " bound");
}

std::string ParameterTable(const v1::Study& study,
                           const v1::Explanation& explanation) {
  const auto& specs = study.config().hyperparameters().params();
  std::vector<Line> rows;
  for (const Finding& finding : explanation.parameters()) {
    const auto spec = std::ranges::find(specs, finding.parameter(),
                                        &v1::ParameterSpec::parameter_name);
    // The study was edited between the two calls.
    if (spec == specs.end()) continue;
    rows.push_back({{finding.parameter()},
                    {Percent(finding.importance())},
                    {absl::StrCat(std::lround(100 * finding.importance_low()),
                                  "-", Percent(finding.importance_high()))},
                    {Percent(finding.main_effect())},
                    {GoodText(Parameter(*spec), finding)},
                    {spec->has_when()
                         ? absl::StrCat(spec->when().parent(), " is ",
                                        Join(spec->when().values(), ValueText))
                         : ""}});
  }
  if (rows.empty()) return "";
  const std::vector<Column> columns = {
      {.title = "PARAMETER"},
      {.title = "IMPORTANCE", .align_right = true},
      {.title = "INTERVAL", .align_right = true},
      {.title = "ALONE", .align_right = true},
      {.title = "GOOD VALUES", .needs_text = true},
      {.title = "ONLY WHEN", .needs_text = true}};
  const Screen pipe;
  std::string text;
  for (const Line& line : LayOutTable(columns, std::move(rows), pipe.columns)) {
    absl::StrAppend(&text, "  ", Render(line, pipe), "\n");
  }
  return text;
}

// The sentences that are not among the main findings.
std::vector<std::string> Remarks(const v1::Explanation& explanation) {
  std::vector<std::string> remarks;
  if (explanation.outlook().verdict() == v1::Outlook::UNCLEAR &&
      !explanation.parameters().empty()) {
    remarks.push_back(absl::StrCat(
        "It is unclear whether more trials would improve ",
        explanation.metric(), ": ", explanation.outlook().reason(), "."));
  }
  remarks.insert(remarks.end(), explanation.caveats().begin(),
                 explanation.caveats().end());
  return remarks;
}

std::string NumberIf(bool is_set, double number) {
  return is_set ? JsonNumber(number) : "null";
}

std::string ValueSetJson(const v1::ValueSet& set) {
  return JsonObject()
      .Add("parameter", JsonString(set.parameter()))
      .Add("minValue", NumberIf(set.has_min_value(), set.min_value()))
      .Add("maxValue", NumberIf(set.has_max_value(), set.max_value()))
      .Add("values", JsonArray(set.values(), ValueJson))
      .Text();
}

std::string ParameterJson(const Finding& finding) {
  const bool is_pressed = finding.pressed_bound() != Finding::BOUND_UNSPECIFIED;
  return JsonObject()
      .Add("parameter", JsonString(finding.parameter()))
      .Add("importance", JsonNumber(finding.importance()))
      .Add("importanceLow", JsonNumber(finding.importance_low()))
      .Add("importanceHigh", JsonNumber(finding.importance_high()))
      .Add("mainEffect", JsonNumber(finding.main_effect()))
      .Add("good", finding.has_good() ? ValueSetJson(finding.good()) : "null")
      .Add("pressedBound",
           is_pressed ? JsonString(Finding::Bound_Name(finding.pressed_bound()))
                      : "null")
      .Add("widerBound",
           NumberIf(finding.has_wider_bound(), finding.wider_bound()))
      .Add("widening",
           finding.widening().empty() ? "null" : JsonString(finding.widening()))
      .Text();
}

std::string FailureJson(const v1::FailureRegion& region) {
  return JsonObject()
      .Add("conditions", JsonArray(region.conditions(), ValueSetJson))
      .Add("trialsInside", region.trials_inside())
      .Add("failedInside", region.failed_inside())
      .Add("trialsOutside", region.trials_outside())
      .Add("failedOutside", region.failed_outside())
      .Add("reason", JsonString(region.reason()))
      .Text();
}

std::string OutlookJson(const v1::Outlook& outlook) {
  return JsonObject()
      .Add("verdict", JsonString(v1::Outlook::Verdict_Name(outlook.verdict())))
      .Add("reason", JsonString(outlook.reason()))
      .Add("trialsSinceBest", outlook.trials_since_best())
      .Add("expectedGain",
           NumberIf(outlook.has_expected_gain(), outlook.expected_gain()))
      .Text();
}

std::string ExplanationJson(const v1::Explanation& explanation) {
  return JsonObject()
      .Add("metric", explanation.metric().empty()
                         ? "null"
                         : JsonString(explanation.metric()))
      .Add("trialCount", explanation.trial_count())
      .Add("parameters", JsonArray(explanation.parameters(), ParameterJson))
      .Add("failures", JsonArray(explanation.failures(), FailureJson))
      .Add("outlook", explanation.has_outlook()
                          ? OutlookJson(explanation.outlook())
                          : "null")
      .Add("findings", JsonArray(explanation.findings(), JsonString))
      .Add("caveats", JsonArray(explanation.caveats(), JsonString))
      .Add("fit", NumberIf(explanation.has_fit(), explanation.fit()))
      .Add("noise", NumberIf(explanation.has_noise(), explanation.noise()))
      .Text();
}

}  // namespace

absl::StatusOr<std::vector<v1::Explanation>> ExplainMetrics(
    client::Connection& connection, const v1::Study& study,
    const std::string& metric, const client::CallOptions& options) {
  std::vector<std::string> metrics;
  for (const auto& objective : study.config().hyperparameters().metrics()) {
    metrics.push_back(objective.metric_id());
  }
  if (!metric.empty() || metrics.empty()) metrics = {metric};
  std::vector<v1::Explanation> explanations;
  v1::ExplainStudyRequest request;
  request.set_name(study.name());
  for (const std::string& name : metrics) {
    request.set_metric(ToUtf8(name));
    ASSIGN_OR_RETURN(explanations.emplace_back(),
                     connection.Call(client::kExplainStudy, request, options));
  }
  return explanations;
}

std::string MainFindings(client::Connection& connection,
                         const v1::Study& study) {
  if (!HasSearchSpace(study)) return "";
  const auto explanations = ExplainMetrics(
      connection, study, "",
      {.timeout = kPatienceForSummary, .retry = false, .start_server = false});
  if (!explanations.ok()) return "";
  std::string items;
  std::vector<std::string> said;
  for (const v1::Explanation& explanation : *explanations) {
    items += Bullets(explanation.findings(), said);
  }
  if (items.empty()) return "";
  return absl::StrCat("Findings (more with: ", CommandFor("explain", study),
                      ")\n", items);
}

std::string FindingsText(const v1::Study& study,
                         const std::vector<v1::Explanation>& explanations) {
  std::string text;
  if (!HasSearchSpace(study)) return text;
  std::vector<std::string> said;
  for (const v1::Explanation& explanation : explanations) {
    absl::StrAppend(&text, "Findings on ", Printable(explanation.metric()),
                    ", from ", CountOf(explanation.trial_count(), "trial"));
    if (!explanation.parameters().empty()) {
      absl::StrAppendFormat(&text, " (the model's fit: %.2f)",
                            explanation.fit());
    }
    absl::StrAppend(&text, "\n", ParameterTable(study, explanation),
                    Bullets(explanation.findings(), said));
    std::vector<std::string> remarked;
    text += Bullets(Remarks(explanation), remarked);
  }
  return text;
}

std::string FindingsJson(const std::vector<v1::Explanation>& explanations) {
  return (explanations.size() == 1 ? ExplanationJson(explanations[0])
                                   : JsonArray(explanations, ExplanationJson)) +
         "\n";
}

}  // namespace kriger::cli
