#include "study/results/cells.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/numbers.h"
#include "study/values.h"

namespace kriger::results {
namespace {

bool IsOneOf(absl::string_view cell, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [cell](const char* word) {
    return absl::EqualsIgnoreCase(cell, word);
  });
}

bool IsDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// A cell taken apart around its digits and marks.
struct Spelling {
  bool is_negative = false;
  bool is_percentage = false;
  // Every kind of space and apostrophe in it is a plain space.
  std::string digits;
  std::string exponent;
};

Spelling Spell(absl::string_view cell) {
  absl::ConsumePrefix(&cell, "'");
  const std::string plain = absl::StrReplaceAll(cell, {{"\u2212", "-"},
                                                       {"\u00A0", " "},
                                                       {"\u202F", " "},
                                                       {"\u2009", " "},
                                                       {"\u2019", " "},
                                                       {"'", " "}});
  absl::string_view text = plain;
  Spelling spelling;
  if (absl::StartsWith(text, "(") && absl::EndsWith(text, ")")) {
    spelling.is_negative = true;
    text = text.substr(1, text.size() - 2);
  } else if (!absl::ConsumePrefix(&text, "+")) {
    spelling.is_negative = absl::ConsumePrefix(&text, "-");
  }
  spelling.is_percentage = absl::ConsumeSuffix(&text, "%");
  text = absl::StripTrailingAsciiWhitespace(text);
  const size_t exponent = std::min(text.find_first_of("eE"), text.size());
  spelling.digits = std::string(text.substr(0, exponent));
  spelling.exponent = std::string(text.substr(exponent));
  return spelling;
}

char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

// The decimal mark that the spelling itself shows.
std::optional<char> OwnMark(const Spelling& spelling) {
  const std::string& digits = spelling.digits;
  const size_t last = digits.find_last_of(".,");
  if (last == std::string::npos) return std::nullopt;
  const char mark = digits[last];
  if (digits.find(mark) != last) return OtherMark(mark);
  const bool may_group = last >= 1 && last <= 3 && digits[0] != '0' &&
                         digits.size() - last == 4 && spelling.exponent.empty();
  return may_group ? std::nullopt : std::optional(mark);
}

std::optional<double> ValueOf(const Spelling& spelling, char mark) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(spelling.digits, absl::MaxSplits(mark, 1));
  const std::vector<std::string> groups = absl::StrSplit(
      parts.first, absl::ByAnyChar(std::string{' ', OtherMark(mark)}));
  const bool is_grouped_well =
      groups.size() == 1 ||
      (IsDigits(groups[0]) && groups[0].size() <= 3 &&
       std::all_of(groups.begin() + 1, groups.end(), [](const auto& group) {
         return group.size() == 3 && IsDigits(group);
       }));
  const std::string whole = absl::StrJoin(groups, "");
  if (!is_grouped_well || !IsDigits(whole + parts.second)) return std::nullopt;
  // Moving the point, unlike a division, keeps 93.5% at exactly 0.935.
  int power = 0;
  if (!spelling.exponent.empty() &&
      (!absl::SimpleAtoi(spelling.exponent.substr(1), &power) ||
       power < -9999)) {
    return std::nullopt;
  }
  return ParseNumber(absl::StrCat(spelling.is_negative ? "-0" : "0", whole, ".",
                                  parts.second, "0e",
                                  spelling.is_percentage ? power - 2 : power));
}

}  // namespace

void DecimalMark::Learn(absl::string_view cell) {
  const Spelling spelling = Spell(cell);
  const std::optional<char> mark = OwnMark(spelling);
  if (!mark || !ValueOf(spelling, *mark)) return;
  (*mark == '.' ? has_point_ : has_comma_) = true;
}

std::optional<char> DecimalMark::Get() const {
  if (has_point_ == has_comma_) return std::nullopt;
  return has_point_ ? '.' : ',';
}

bool IsBlank(absl::string_view cell) {
  return IsOneOf(cell, {"", "-", "\u2013", "\u2014", "#N/A", "#NV", "N/A", "NA",
                        "<NA>", "None", "null"});
}

absl::StatusOr<double> ReadNumber(absl::string_view cell,
                                  std::optional<char> mark) {
  if (IsOneOf(cell, {"#DIV/0!", "#NUM!", "#ZAHL!", "#NOMBRE!"})) return NAN;
  const std::optional<double> plain = ParseNumber(absl::StripPrefix(cell, "'"));
  if (plain && !std::isfinite(*plain)) return *plain;
  const Spelling spelling = Spell(cell);
  if (const std::optional<char> own = OwnMark(spelling)) mark = own;
  const std::optional<double> value = ValueOf(spelling, mark.value_or('.'));
  if (!value) return absl::InvalidArgumentError("is not a number");
  if (!mark && spelling.digits.find_first_of(".,") != std::string::npos) {
    return absl::InvalidArgumentError(
        "may have a decimal mark or one between thousands, and no other cell "
        "tells which; write it with one more decimal, or without the mark");
  }
  return *value;
}

std::optional<bool> ReadTruth(absl::string_view cell) {
  if (IsOneOf(cell, {"WAHR", "VRAI", "VERDADERO", "VERDADEIRO", "VERO", "WAAR",
                     "1.0"})) {
    return true;
  }
  if (IsOneOf(cell, {"FALSCH", "FAUX", "FALSO", "ONWAAR", "0.0"})) return false;
  return AsBoolean(ToProto(Value(std::string(cell))));
}

std::optional<double> ReadSeconds(absl::string_view cell,
                                  std::optional<char> mark) {
  if (const auto seconds = ReadNumber(cell, mark); seconds.ok())
    return *seconds;
  std::vector<std::string> parts = absl::StrSplit(
      absl::StrReplaceAll(cell, {{" days ", ":"}, {" day ", ":"}, {",", "."}}),
      ':');
  if (parts.size() == 3) parts.insert(parts.begin(), "0");
  constexpr double kUnits[] = {86400, 3600, 60, 1};
  if (parts.size() != std::size(kUnits)) return std::nullopt;
  double seconds = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<double> count = ParseNumber(parts[i]);
    if (!count) return std::nullopt;
    seconds += kUnits[i] * *count;
  }
  return seconds;
}

}  // namespace kriger::results
