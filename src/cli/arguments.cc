#include "cli/arguments.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "config/config.h"

namespace kriger::cli {
namespace {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace

void Arguments::Set(const std::string& name, std::vector<std::string> values) {
  if (!values.empty()) values_[name] = std::move(values);
}

std::vector<std::string> Arguments::All(const std::string& name) const {
  return Has(name) ? values_.at(name) : std::vector<std::string>();
}

std::string Arguments::Text(const std::string& name) const {
  return Has(name) ? values_.at(name).back() : "";
}

absl::StatusOr<std::vector<int64_t>> Arguments::Integers(
    const std::string& name, int64_t least, int64_t most) const {
  std::vector<int64_t> integers;
  for (const std::string& text : All(name)) {
    int64_t integer = 0;
    if (!absl::SimpleAtoi(text, &integer)) {
      return Invalid(name, " must be a whole number, not '", text, "'");
    }
    if (integer < least)
      return Invalid(name, " must be at least ", least, ", not ", integer);
    if (integer > most)
      return Invalid(name, " must be at most ", most, ", not ", integer);
    integers.push_back(integer);
  }
  return integers;
}

absl::StatusOr<std::optional<int64_t>> Arguments::Integer(
    const std::string& name, int64_t least, int64_t most) const {
  ASSIGN_OR_RETURN(const std::vector<int64_t> all, Integers(name, least, most));
  return all.empty() ? std::optional<int64_t>() : all.back();
}

absl::StatusOr<absl::Duration> Arguments::Duration(
    const std::string& name, absl::Duration otherwise) const {
  if (!Has(name)) return otherwise;
  absl::StatusOr<absl::Duration> duration = config::ParseDuration(Text(name));
  if (duration.ok() && *duration > absl::ZeroDuration()) return duration;
  return Invalid(name,
                 " must be a length of time such as 30s, 10m or 2h, not '",
                 Text(name), "'");
}

absl::StatusOr<std::map<std::string, std::string>> Arguments::Assignments()
    const {
  std::map<std::string, std::string> assignments;
  for (const std::string& word : All("NAME=VALUE")) {
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return Invalid("'", word, "' is not of the form NAME=VALUE");
    }
    if (!IsUtf8(word)) return Invalid("'", word, "' is not UTF-8 text");
    const std::string name = word.substr(0, equals);
    if (!assignments.emplace(name, word.substr(equals + 1)).second) {
      return Invalid(name, " is given twice");
    }
  }
  return assignments;
}

absl::StatusOr<Metrics> Arguments::Numbers() const {
  ASSIGN_OR_RETURN(const auto assignments, Assignments());
  Metrics metrics;
  for (const auto& [name, text] : assignments) {
    const std::optional<double> number = ParseNumber(text);
    if (!number) return Invalid(name, " must be a number, not '", text, "'");
    metrics[name] = *number;
  }
  return metrics;
}

}  // namespace kriger::cli
