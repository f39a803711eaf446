#include "config/dialects/python_text.h"

#include <charconv>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/numbers.h"
#include "config/scalars.h"
#include "re2/re2.h"
#include "study/values.h"

namespace kriger::config {
namespace {

enum class Syntax { kPython, kJson };

// Also reads base 60, as in 1:30.
double ValueOf(const std::string& digits) {
  double value = 0;
  for (const absl::string_view part : absl::StrSplit(digits, ':')) {
    value = value * 60 + ParseNumber(part).value_or(0);
  }
  return value;
}

std::optional<std::string> IntegerText(const std::string& digits) {
  if (absl::StrContains(digits, ':')) return FormatFixed(ValueOf(digits));
  if (digits[0] != '0' || digits == "0") return digits;
  const bool has_letter = digits[1] == 'x' || digits[1] == 'b';
  const int base = !has_letter ? 8 : digits[1] == 'x' ? 16 : 2;
  uint64_t value = 0;
  if (std::from_chars(digits.data() + (has_letter ? 2 : 0),
                      digits.data() + digits.size(), value, base)
          .ec != std::errc()) {
    return std::nullopt;
  }
  return absl::StrCat(value);
}

std::string FloatText(double value) {
  const std::string text = FormatNumber(value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

// YAML 1.1's floats need a point, and a sign in their exponent.
std::optional<std::string> NumberText(const std::string& text) {
  static const LazyRE2 kInteger = {
      R"([-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*))"};
  static const LazyRE2 kFloat = {
      R"([-+]?\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\.\d[\d_]*(?:[eE][-+]\d+)?|)"
      R"([-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)"};
  const std::string sign = text.starts_with('-') ? "-" : "";
  std::string digits = absl::StrReplaceAll(text, {{"_", ""}});
  if (text.starts_with('-') || text.starts_with('+')) digits.erase(0, 1);
  if (RE2::FullMatch(text, *kFloat)) return sign + FloatText(ValueOf(digits));
  if (!RE2::FullMatch(text, *kInteger)) return std::nullopt;
  const std::optional<std::string> integer = IntegerText(digits);
  return !integer || integer == "0" ? integer : sign + *integer;
}

// The spelling of a scalar, unless it is text.
std::optional<std::string> LiteralOf(const Node& node, Syntax syntax) {
  struct Word {
    LazyRE2 pattern;
    const char* python;
    const char* json;
  };
  static const Word kWords[] = {
      {{"yes|Yes|YES|true|True|TRUE|on|On|ON"}, "True", "true"},
      {{"no|No|NO|false|False|FALSE|off|Off|OFF"}, "False", "false"},
      {{"|~|null|Null|NULL"}, "None", "null"},
      {{R"(\+?\.(inf|Inf|INF))"}, "inf", "Infinity"},
      {{R"(-\.(inf|Inf|INF))"}, "-inf", "-Infinity"},
      {{R"(\.(nan|NaN|NAN))"}, "nan", "NaN"}};
  if (!node.plain) return std::nullopt;
  for (const Word& word : kWords) {
    if (!RE2::FullMatch(node.text, *word.pattern)) continue;
    return syntax == Syntax::kJson ? word.json : word.python;
  }
  return NumberText(node.text);
}

std::string QuotedText(const std::string& text, Syntax syntax) {
  if (syntax == Syntax::kJson) return ValueJson(TypedValue(Node::Text(text)));
  const bool needs_double =
      absl::StrContains(text, '\'') && !absl::StrContains(text, '"');
  const std::string quote = needs_double ? "\"" : "'";
  return absl::StrCat(quote,
                      absl::StrReplaceAll(text, {{"\\", "\\\\"},
                                                 {"\n", "\\n"},
                                                 {"\t", "\\t"},
                                                 {quote, "\\" + quote}}),
                      quote);
}

std::string Represent(const Node& node, Syntax syntax) {
  if (node.is_scalar()) {
    return LiteralOf(node, syntax).value_or(QuotedText(node.text, syntax));
  }
  std::vector<std::string> members;
  members.reserve(node.children.size());
  for (const Node& child : node.children) {
    members.push_back(
        absl::StrCat(node.is_map() ? QuotedText(child.key, syntax) + ": " : "",
                     Represent(child, syntax)));
  }
  return absl::StrCat(node.is_map() ? "{" : "[", absl::StrJoin(members, ", "),
                      node.is_map() ? "}" : "]");
}

std::string TextOr(const Node& node, Syntax syntax) {
  static const LazyRE2 kTime = {
      R"((\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(Z|[-+]\d\d:\d\d|))"};
  if (!node.is_scalar()) return Represent(node, syntax);
  std::string day;
  std::string time;
  std::string zone;
  if (node.plain && RE2::FullMatch(node.text, *kTime, &day, &time, &zone)) {
    return absl::StrCat(day, " ", time, zone == "Z" ? "+00:00" : zone);
  }
  return LiteralOf(node, syntax).value_or(node.text);
}

}  // namespace

std::string PythonText(const Node& node) {
  return TextOr(node, Syntax::kPython);
}

std::string PythonJsonUnlessText(const Node& node) {
  return node.is_null() ? "" : TextOr(node, Syntax::kJson);
}

}  // namespace kriger::config
