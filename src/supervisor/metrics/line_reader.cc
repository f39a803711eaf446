#include "supervisor/metrics/line_reader.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "base/text.h"
#include "supervisor/metrics/log_steps.h"

namespace kriger::supervisor {
namespace {

constexpr size_t kMaxCandidates = 32;

bool Contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The value of the last match.
std::optional<double> Match(const RE2& pattern, absl::string_view line) {
  std::optional<double> value;
  const re2::StringPiece text(line.data(), line.size());
  re2::StringPiece groups[2];
  for (size_t at = 0;
       at < text.size() &&
       pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups, 2);) {
    absl::string_view digits(groups[1].data(), groups[1].size());
    // (\S+) also takes the punctuation after a number.
    digits = digits.substr(0, digits.find_last_not_of(",;.%)]}") + 1);
    if (const auto number = ParseNumber(digits)) value = number;
    at = std::max<size_t>(at + 1, groups[0].end() - text.begin());
  }
  return value;
}

}  // namespace

absl::StatusOr<LineReader> LineReader::Make(const internal::Launch& launch) {
  LineReader reader;
  reader.wanted_ = {launch.wanted_metrics().begin(),
                    launch.wanted_metrics().end()};
  for (const auto& [name, text] : launch.metric_patterns()) {
    auto pattern = std::make_unique<RE2>(text, RE2::Quiet);
    if (!pattern->ok() || pattern->NumberOfCapturingGroups() < 1) {
      return absl::InvalidArgumentError(
          absl::StrCat("cannot use the metric pattern for ", name, ": ",
                       pattern->ok() ? "it has no (group) for the value"
                                     : ToUtf8(pattern->error())));
    }
    reader.patterns_[name] = std::move(pattern);
  }
  return reader;
}

void LineReader::NoteCandidates(const Field& field) {
  for (const std::string& name : wanted_) {
    const bool exact = name == field.name;
    if (!exact && !Contains(field.aliases, name)) continue;
    std::vector<std::string>& candidates = candidates_[name];
    if (!Contains(candidates, field.name) &&
        (exact || candidates.size() < kMaxCandidates)) {
      candidates.push_back(field.name);
    }
  }
}

const std::string& LineReader::NameOf(const Field& field) const {
  if (wanted_.contains(field.name)) return field.name;
  for (const auto& [name, candidates] : candidates_) {
    if (candidates.back() == field.name && !Contains(candidates, name)) {
      return name;
    }
  }
  return field.name;
}

std::map<std::string, double> LineReader::Read(absl::string_view line) {
  std::map<std::string, double> metrics;
  // LightGBM's notes on its data look like metrics, but are none.
  if (!absl::StartsWith(line, "[LightGBM]")) {
    const std::vector<Field> fields = ScanFields(line, wanted_);
    for (const Field& field : fields) NoteCandidates(field);
    for (const Field& field : fields) {
      const std::string& name = NameOf(field);
      if (patterns_.contains(name)) continue;
      if (!IsCounter(name) || wanted_.contains(name)) {
        metrics[name] = field.value;
      }
    }
  }
  for (const std::string& name : wanted_) {
    // A name that the script prints with = or : is never read more loosely.
    if (candidates_.contains(name) || patterns_.contains(name)) continue;
    if (const auto value = ScanCell(line, name)) metrics[name] = *value;
  }
  for (const auto& [name, pattern] : patterns_) {
    if (const auto value = Match(*pattern, line)) metrics[name] = *value;
  }
  return metrics;
}

}  // namespace kriger::supervisor
