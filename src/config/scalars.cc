#include "config/scalars.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "config/config.h"
#include "re2/re2.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger::config {
namespace {

// Memory units, each 1000 or 1024 times the last.
constexpr absl::string_view kUnitLetters = "KMGTP";

absl::Status Refuse(absl::string_view text, absl::string_view rest) {
  return absl::InvalidArgumentError(
      absl::StrCat(validation::Quoted(text), " ", rest));
}

// A number's spelling in lower case, without what Abseil does not read.
std::string Simplify(absl::string_view text) {
  static const LazyRE2 kGrouped = {R"([-+]?(0x)?\d[\da-f_.+-]*)"};
  static const LazyRE2 kSpecial = {R"(^([-+]?)\.(inf|nan)$)"};
  // U+2212 is the minus sign of typeset text.
  std::string simple = absl::StrReplaceAll(
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)),
      {{"\u2212", "-"}});
  if (RE2::FullMatch(simple, *kGrouped)) std::erase(simple, '_');
  RE2::Replace(&simple, *kSpecial, R"(\1\2)");
  return simple;
}

std::optional<int64_t> ExactInteger(const std::string& simple) {
  int64_t integer = 0;
  const bool is_hex = simple.find("0x") <= 1;
  const bool valid = is_hex ? absl::SimpleHexAtoi(simple, &integer)
                            : absl::SimpleAtoi(simple, &integer);
  return valid ? std::optional(integer) : std::nullopt;
}

bool IsDigits(absl::string_view simple) {
  return simple.find_first_not_of("+-0123456789") == absl::string_view::npos;
}

std::optional<absl::Duration> UnitOfTime(const std::string& name) {
  static const auto& units = *new std::map<std::string, absl::Duration>{
      {"ms", absl::Milliseconds(1)}, {"s", absl::Seconds(1)},
      {"sec", absl::Seconds(1)},     {"second", absl::Seconds(1)},
      {"m", absl::Minutes(1)},       {"min", absl::Minutes(1)},
      {"minute", absl::Minutes(1)},  {"h", absl::Hours(1)},
      {"hr", absl::Hours(1)},        {"hour", absl::Hours(1)},
      {"d", absl::Hours(24)},        {"day", absl::Hours(24)},
      {"w", absl::Hours(7 * 24)},    {"week", absl::Hours(7 * 24)}};
  auto found = units.find(name);
  if (found == units.end() && name.size() > 2) {
    found = units.find(std::string(absl::StripSuffix(name, "s")));
  }
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

// The sum of terms such as "1h 30m".
std::optional<absl::Duration> SumOfTerms(const std::string& text) {
  static const LazyRE2 kTerm = {R"((\d+\.?\d*|\.\d+) *([a-z]+) *)"};
  absl::Duration sum;
  re2::StringPiece rest = text;
  std::string count;
  std::string name;
  while (RE2::Consume(&rest, *kTerm, &count, &name)) {
    const std::optional<absl::Duration> unit = UnitOfTime(name);
    // Abseil reads the digits exactly, where a double would round them.
    absl::Duration seconds;
    if (!unit || !absl::ParseDuration(count + "s", &seconds)) return {};
    sum += seconds * absl::ToInt64Milliseconds(*unit) / 1000;
  }
  return rest.empty() && !text.empty() ? std::optional(sum) : std::nullopt;
}

v1::ParameterValue TypedScalar(const Node& node) {
  // As in PyYAML, y and n are text: they are likelier to be names.
  static const LazyRE2 kBoolean = {"(?i)true|false|yes|no|on|off"};
  v1::ParameterValue value;
  value.set_string_value(node.text);
  // Leading zeros mark an id more often than an octal number.
  if (!node.plain || HasLeadingZero(node.text)) return value;
  const std::string simple = Simplify(node.text);
  if (RE2::FullMatch(node.text, *kBoolean)) {
    value.set_bool_value(AsBoolean(value) == true);
  } else if (const std::optional<int64_t> integer = ExactInteger(simple)) {
    value.set_int_value(*integer);
  } else if (const std::optional<double> real = ParseNumber(simple);
             real && std::isfinite(*real) && !IsDigits(simple)) {
    value.set_double_value(*real);
  } else if (real && !std::isfinite(*real) &&
             absl::StrContains(node.text, '.')) {
    // JSON has no infinity, but every language reads it from this text.
    value.set_string_value(FormatNumber(*real));
  }
  return value;
}

std::string JsonOf(const Node& node) {
  static const LazyRE2 kInteger = {R"(-?[1-9]\d*)"};
  if (node.is_null()) return "null";
  if (node.is_scalar()) {
    return node.plain && RE2::FullMatch(node.text, *kInteger)
               ? node.text
               : ValueJson(TypedScalar(node));
  }
  std::string members;
  for (const Node& child : node.children) {
    absl::StrAppend(&members, members.empty() ? "" : ",",
                    node.is_map() ? JsonOf(Node::Text(child.key)) + ":" : "",
                    JsonOf(child));
  }
  return node.is_map() ? "{" + members + "}" : "[" + members + "]";
}

}  // namespace

absl::StatusOr<double> ParseReal(absl::string_view text) {
  const std::string simple = Simplify(text);
  const std::optional<int64_t> integer = ExactInteger(simple);
  const std::optional<double> real =
      integer ? static_cast<double>(*integer) : ParseNumber(simple);
  if (!real && !FindPlaceholder(std::string(text)).empty()) {
    return Refuse(text,
                  "is an unexpanded placeholder, where a number belongs; put "
                  "its value here");
  }
  if (!real) {
    return Refuse(text, absl::StrContains(text, ',')
                            ? "is not a number; write 0.5 or 1000 without "
                              "commas, and a list in brackets"
                            : "is not a number; write one such as 64, 0.001 "
                              "or 1e-5");
  }
  if ((integer || IsDigits(simple)) && std::abs(*real) >= kMaxExactInteger &&
      FormatFixed(*real) != (integer ? absl::StrCat(*integer) : simple)) {
    return Refuse(text,
                  "is beyond 2^53, where whole numbers are not exact; use a "
                  "smaller one, or list such values as categories");
  }
  return *real;
}

absl::StatusOr<int64_t> ParseInteger(absl::string_view text) {
  const std::string simple = Simplify(text);
  if (const std::optional<int64_t> exact = ExactInteger(simple)) return *exact;
  const std::optional<double> real = ParseNumber(simple);
  if (real && IsWhole(*real)) return static_cast<int64_t>(*real);
  if (real && std::abs(*real) > kMaxExactInteger) {
    return Refuse(text, "is out of range; use a smaller number");
  }
  return Refuse(text, "is not a whole number; write one such as 10");
}

bool HasLeadingZero(absl::string_view text) {
  static const LazyRE2 kPadded = {R"([-+]?0[\d_]+)"};
  return RE2::FullMatch(std::string(text), *kPadded);
}

absl::StatusOr<int64_t> ParseMemory(absl::string_view text) {
  static const LazyRE2 kSize = {R"(([\d._]+) *(?:([KMGTP])(I?)B?|B))"};
  const std::string upper =
      absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text));
  if (upper == "0") return 0;
  std::string count;
  std::string letter;
  std::string binary;
  if (!RE2::FullMatch(upper, *kSize, &count, &letter, &binary)) {
    return Refuse(text,
                  "is not a size with a unit; write one such as 16Gi or 512Mi");
  }
  if (letter.empty()) return ParseInteger(count);
  ASSIGN_OR_RETURN(const double units, ParseReal(count));
  const double bytes = units * std::pow(binary.empty() ? 1000 : 1024,
                                        kUnitLetters.find(letter) + 1);
  if (bytes >= 0x1p63) return Refuse(text, "is too large; use a smaller size");
  return std::llround(bytes);
}

std::string FormatMemory(int64_t bytes) {
  const int64_t base =
      bytes % (1 << 20) == 0 || bytes % 1000 != 0 ? 1024 : 1000;
  size_t power = 0;
  for (; power < kUnitLetters.size() && bytes % base == 0; ++power) {
    bytes /= base;
  }
  if (power == 0) return absl::StrCat(bytes, "B");
  return absl::StrCat(bytes, kUnitLetters.substr(power - 1, 1),
                      base == 1024 ? "i" : "");
}

absl::StatusOr<absl::Duration> ParseDuration(absl::string_view text) {
  static const LazyRE2 kClock = {R"(^(\d+):([0-5]\d):([0-5]\d)$)"};
  // As Slurm has it: 1-12:00:00.
  static const LazyRE2 kDays = {R"(^(\d+)-(\d\d?):([0-5]\d):([0-5]\d)$)"};
  std::string simple = Simplify(text);
  RE2::Replace(&simple, *kClock, R"(\1h\2m\3s)");
  RE2::Replace(&simple, *kDays, R"(\1d\2h\3m\4s)");
  std::optional<absl::Duration> duration = SumOfTerms(simple);
  if (const auto seconds = ParseNumber(simple); seconds && *seconds >= 0) {
    duration = absl::Seconds(*seconds);
  }
  if (!duration || *duration == absl::InfiniteDuration()) {
    return Refuse(text,
                  "is not a length of time; write one such as 45s, 90m, 1h30m "
                  "or 2d");
  }
  return *duration;
}

std::string DurationText(absl::Duration duration) {
  if (duration == absl::ZeroDuration()) return "0s";
  if (duration >= absl::Seconds(1)) return absl::FormatDuration(duration);
  const std::string digits =
      absl::StrFormat("0.%09d", absl::ToInt64Nanoseconds(duration));
  return digits.substr(0, digits.find_last_not_of('0') + 1) + "s";
}

std::string FindPlaceholder(const std::string& text) {
  static const LazyRE2 kPlaceholder = {
      R"((\$[A-Za-z_]\w*|\$\{[A-Za-z_][^}]*\}|\{\{[^}]+\}\}|<[A-Za-z][\w ./-]*>|)"
      R"(\{[A-Z][A-Z_]+\}|^\{[A-Za-z][^{}:]*\}$|^\[[A-Z][A-Z_ -]+\]$|^%[sdf]$))"};
  std::string placeholder;
  RE2::PartialMatch(text, *kPlaceholder, &placeholder);
  return placeholder;
}

v1::ParameterValue TypedValue(const Node& node) {
  if (node.is_scalar() && !node.is_null()) return TypedScalar(node);
  v1::ParameterValue value;
  value.set_json_value(JsonOf(node));
  return value;
}

}  // namespace kriger::config
