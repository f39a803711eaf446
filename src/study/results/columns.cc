#include "study/results/columns.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "study/criteria.h"
#include "study/validation_parts.h"

namespace kriger::results {
namespace {

using Prefixes = std::span<const char* const>;
using validation::Fold;
using validation::Quoted;

constexpr const char* kParameterPrefixes[] = {"params.", "params_", "param_",
                                              "config/", "config."};
constexpr const char* kMetricPrefixes[] = {"metrics.", "metrics_", "values_",
                                           "user_attrs_"};
// What tuners write about a trial, other than its results. Folded.
constexpr const char* kBookkeeping[] = {
    "id",        "number",     "trial",         "trialid",
    "run",       "runid",      "index",         "unnamed:0",
    "step",      "objective",  "reason",        "directory",
    "name",      "violations", "description",   "sourcecommit",
    "outputuri", "modeluri",   "datetimestart", "datetimecomplete"};

absl::string_view WithoutPrefix(absl::string_view title, Prefixes prefixes) {
  for (const char* prefix : prefixes) {
    if (absl::ConsumePrefix(&title, prefix)) break;
  }
  return title;
}

class Header {
 public:
  Header(const std::vector<std::string>& titles, const Renames& renames,
         absl::Status& status)
      : titles_(titles),
        renames_(renames),
        status_(status),
        is_taken_(titles.size()) {}

  bool IsTaken(size_t column) const { return is_taken_[column]; }

  // Takes the free column that fits `name` best, if any fits.
  std::optional<size_t> Take(const std::string& name, Prefixes prefixes,
                             bool exactly) {
    std::vector<size_t> best;
    int best_fit = exactly ? kExact : kLoose;
    for (size_t column = 0; column < titles_.size(); ++column) {
      const int fit = is_taken_[column] ? 0 : Fit(column, name, prefixes);
      if (fit > best_fit) best.clear();
      if (fit >= best_fit) best.push_back(column);
      best_fit = std::max(best_fit, fit);
    }
    if (best.empty()) return std::nullopt;
    if (best.size() > 1) {
      status_.Update(absl::InvalidArgumentError(
          absl::StrCat("columns ", best[0] + 1, " and ", best[1] + 1,
                       " both stand for ", name, "; remove or rename one")));
    }
    is_taken_[best[0]] = true;
    return best[0];
  }

  std::optional<size_t> TakeAny(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (auto column = Take(name, {}, /*exactly=*/false)) return column;
    }
    return std::nullopt;
  }

 private:
  enum { kLoose = 1, kExact, kPrefixed, kRenamed };

  int Fit(size_t column, const std::string& name, Prefixes prefixes) const {
    const std::string& title = titles_[column];
    if (const auto renamed = renames_.find(title); renamed != renames_.end()) {
      return renamed->second == name ? kRenamed : 0;
    }
    if (title == name) return kExact;
    const absl::string_view bare = WithoutPrefix(title, prefixes);
    if (bare == name) return kPrefixed;
    return !Fold(bare).empty() && Fold(bare) == Fold(name) ? kLoose : 0;
  }

  const std::vector<std::string>& titles_;
  const Renames& renames_;
  absl::Status& status_;
  std::vector<bool> is_taken_;
};

}  // namespace

Columns FindColumns(const std::vector<std::string>& titles,
                    const v1::HyperparameterSpec& spec,
                    const Renames& renames) {
  Columns columns;
  Header header(titles, renames, columns.status);
  const Criteria criteria(spec);
  // Exact titles go first, so that `c` does not take the column of `C`.
  for (const bool exactly : {true, false}) {
    const auto find = [&](const std::string& name, Prefixes prefixes,
                          std::map<std::string, size_t>& found) {
      if (found.contains(name)) return;
      if (auto at = header.Take(name, prefixes, exactly)) found[name] = *at;
    };
    for (const v1::ParameterSpec& parameter : spec.params()) {
      find(parameter.parameter_name(), kParameterPrefixes, columns.params);
    }
    for (const std::string& metric : criteria.metrics()) {
      find(metric, kMetricPrefixes, columns.metrics);
    }
  }
  for (size_t index = 0; index < criteria.objectives().size(); ++index) {
    const Objective& objective = criteria.objectives()[index];
    if (!objective.exists() || columns.metrics.contains(objective.metric())) {
      continue;
    }
    std::vector<std::string> aliases = {absl::StrCat("values_", index)};
    if (index == 0) aliases.insert(aliases.end(), {"objective", "value"});
    if (auto at = header.TakeAny(aliases)) {
      columns.metrics[objective.metric()] = *at;
    }
  }
  columns.state = header.TakeAny({"state", "status"});
  columns.duration = header.TakeAny({"duration", "seconds", "time_total_s"});
  columns.discarded = header.TakeAny({"discarded"});
  columns.confirms = header.TakeAny({"confirms"});
  for (size_t column = 0; column < titles.size(); ++column) {
    const std::string& title = titles[column];
    if (header.IsTaken(column) || title.empty()) continue;
    if (renames.contains(title)) {
      columns.others.emplace(renames.at(title), column);
    } else if (std::ranges::count(kBookkeeping, Fold(title)) == 0) {
      columns.others.emplace(WithoutPrefix(title, kMetricPrefixes), column);
    }
  }
  for (const auto& [title, name] : renames) {
    if (std::ranges::count(titles, title) > 0) continue;
    columns.status.Update(absl::InvalidArgumentError(
        absl::StrCat("no column has the title ", Quoted(title), "; ",
                     validation::Suggest(title, titles))));
  }
  return columns;
}

}  // namespace kriger::results
