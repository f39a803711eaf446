#include "insight/wording.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/text.h"
#include "study/values.h"

namespace kriger::insight {
namespace {

using Finding = v1::ParameterFinding;

// A parameter surely matters if its interval lies above the one, and surely
// does not if it lies below the other.
constexpr double kLeastThatMatters = 0.02;
constexpr double kMostThatIsIdle = 0.02;
constexpr size_t kMostNamed = 3;

// "a", "a and b", "a, b and c".
std::string Listed(std::vector<std::string> items,
                   absl::string_view last_word) {
  std::string last = std::move(items.back());
  items.pop_back();
  if (items.empty()) return last;
  return absl::StrCat(absl::StrJoin(items, ", "), " ", last_word, " ", last);
}

std::string ListedValues(const v1::ValueSet& set) {
  std::vector<std::string> values;
  for (const v1::ParameterValue& value : set.values()) {
    values.push_back(ValueText(value));
  }
  return Abbreviate(Listed(std::move(values), "or"), 200);
}

const Parameter& Named(const SearchSpace& space, const std::string& name) {
  return *std::ranges::find(space.parameters(), name, &Parameter::name);
}

// "" if all its values are good.
std::string GoodText(const Parameter& parameter, const v1::ValueSet& good) {
  if (!good.has_min_value()) {
    return good.values().empty() || good.values_size() == parameter.size()
               ? ""
               : ", best as " + ListedValues(good);
  }
  if (good.min_value() == good.max_value()) {
    return ", best at " + FormatNumber(good.min_value());
  }
  if (good.min_value() == parameter.FromUnit(0) &&
      good.max_value() == parameter.FromUnit(1)) {
    return "";
  }
  return absl::StrCat(", best from ", FormatNumber(good.min_value()), " to ",
                      FormatNumber(good.max_value()));
}

void AddImportance(const SearchSpace& space, const v1::Explanation& explanation,
                   std::vector<std::string>& findings) {
  std::vector<std::string> leaders;
  std::vector<std::string> idle;
  for (const Finding& finding : explanation.parameters()) {
    const Parameter& parameter = Named(space, finding.parameter());
    if (finding.importance_low() >= kLeastThatMatters) {
      if (leaders.size() == kMostNamed) continue;
      leaders.push_back(absl::StrCat(
          finding.parameter(), " (", std::lround(100 * finding.importance()),
          "%", GoodText(parameter, finding.good()), ")"));
    } else if (finding.importance_high() <= kMostThatIsIdle &&
               finding.has_good() &&
               GoodText(parameter, finding.good()).empty()) {
      // Little over the whole space can still be much beside the best, so its
      // whole range has to be good as well.
      idle.push_back(finding.parameter());
    }
  }
  if (leaders.empty()) return;
  findings.push_back(absl::StrCat(explanation.metric(), " depends most on ",
                                  Listed(std::move(leaders), "and"), "."));
  if (idle.empty()) return;
  if (idle.size() > kMostNamed + 2) {
    const int64_t others = std::ssize(idle) - kMostNamed;
    idle.resize(kMostNamed);
    idle.push_back(CountOf(others, "other"));
  }
  findings.push_back(absl::StrCat(explanation.metric(), " hardly depends on ",
                                  Listed(std::move(idle), "or"), "."));
}

std::string BoundText(const Evidence& evidence, const Parameter& parameter,
                      const Finding& finding) {
  const bool is_upper = finding.pressed_bound() == Finding::UPPER;
  return absl::StrCat(evidence.metric, " is still improving at the ",
                      is_upper ? "upper" : "lower", " bound of ",
                      parameter.name(), ", ",
                      FormatNumber(parameter.FromUnit(is_upper ? 1 : 0)),
                      finding.widening().empty()
                          ? ", which may be as far as it can go."
                          : absl::StrCat(". Widen it with: kriger update ",
                                         ShellQuote(evidence.study), " --set ",
                                         ShellQuote(finding.widening())));
}

std::string ConditionText(const v1::ValueSet& set) {
  if (set.has_min_value()) {
    return absl::StrCat(set.parameter(), " >= ", FormatNumber(set.min_value()));
  }
  if (set.has_max_value()) {
    return absl::StrCat(set.parameter(), " <= ", FormatNumber(set.max_value()));
  }
  return absl::StrCat(set.parameter(), " is ", ListedValues(set));
}

std::string FailureText(const v1::FailureRegion& region) {
  std::vector<std::string> conditions;
  for (const v1::ValueSet& set : region.conditions()) {
    conditions.push_back(ConditionText(set));
  }
  return absl::StrCat(
      "Trials fail where ", Listed(std::move(conditions), "and"), ": ",
      region.failed_inside(), " of ", region.trials_inside(), " there, ",
      region.failed_outside(), " of ", region.trials_outside(), " elsewhere",
      region.reason().empty() ? "" : " (" + region.reason() + ")", ".");
}

bool WasBestRerun(const Sample& sample) {
  return std::ranges::any_of(sample.AllRows(), [&](int row) {
    return sample.rows()[row].result->is_rerun &&
           sample.SquaredDistance(row, sample.ranking()[0]) == 0;
  });
}

}  // namespace

std::string RoughNumber(double value) {
  return FormatNumber(
      ParseNumber(absl::StrFormat("%.1e", value)).value_or(value));
}

std::vector<std::string> FindingsOf(const Sample& sample,
                                    const v1::Explanation& explanation) {
  const Evidence& evidence = sample.evidence();
  const SearchSpace& space = sample.space();
  std::vector<std::string> findings;
  AddImportance(space, explanation, findings);
  bool can_widen = false;
  for (const Finding& finding : explanation.parameters()) {
    if (finding.pressed_bound() == Finding::BOUND_UNSPECIFIED) continue;
    can_widen = can_widen || finding.has_wider_bound();
    findings.push_back(
        BoundText(evidence, Named(space, finding.parameter()), finding));
  }
  for (const v1::FailureRegion& region : explanation.failures()) {
    findings.push_back(FailureText(region));
  }
  if (explanation.has_noise()) {
    findings.push_back(NoiseText(sample, explanation.noise()));
  }
  const v1::Outlook& outlook = explanation.outlook();
  if (outlook.verdict() == v1::Outlook::LIKELY_TO_HELP) {
    findings.push_back(absl::StrCat("More trials are likely to improve ",
                                    evidence.metric, ": ", outlook.reason(),
                                    "."));
  } else if (outlook.verdict() == v1::Outlook::UNLIKELY_TO_HELP &&
             !evidence.is_space_used_up) {
    findings.push_back(
        absl::StrCat("More trials", can_widen ? " within these bounds" : "",
                     " are unlikely to improve ", evidence.metric,
                     " much: ", outlook.reason(), "."));
  }
  return findings;
}

std::string NoiseText(const Sample& sample, double deviation,
                      int64_t favourite) {
  const Evidence& evidence = sample.evidence();
  return absl::StrCat(
      evidence.metric, " looks noisy: like trials differ by about ",
      RoughNumber(deviation), ", so the best value is partly luck",
      favourite == 0
          ? ""
          : absl::StrCat(", and the model expects more of trial ", favourite),
      WasBestRerun(sample) ? "."
                           : ". Rerun the best few with: kriger confirm " +
                                 ShellQuote(evidence.study));
}

}  // namespace kriger::insight
