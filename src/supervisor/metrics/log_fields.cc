#include "supervisor/metrics/log_fields.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/numbers.h"
#include "re2/re2.h"

namespace kriger::supervisor {
namespace {

using absl::string_view;

constexpr size_t kMaxWordBytes = 256;
constexpr size_t kMaxDepth = 8;

// Words that, as in "val loss: 0.3", are part of the name that follows.
constexpr std::array<string_view, 9> kSplits = {
    "train", "training", "val",  "valid",  "validation",
    "eval",  "dev",      "test", "testing"};

bool IsOneOf(char c, string_view set) { return absl::StrContains(set, c); }

bool IsNameByte(char c) {
  return absl::ascii_isalnum(c) || IsOneOf(c, "_-./@") || (c & 0x80) != 0;
}

// Removes and returns the name bytes that end `text`.
string_view TakeLastWord(string_view& text) {
  size_t start = text.size();
  while (start > 0 && IsNameByte(text[start - 1])) --start;
  const string_view word = text.substr(start);
  text = text.substr(0, start);
  return word;
}

// The key, if `text` ends with a quoted one.
std::optional<string_view> QuotedKey(string_view text) {
  if (text.size() < 3 || !IsOneOf(text.back(), "'\"")) return std::nullopt;
  const size_t open = text.rfind(text.back(), text.size() - 2);
  if (open == string_view::npos) return std::nullopt;
  return text.substr(open + 1, text.size() - open - 2);
}

struct Number {
  double value;
  bool is_integer;
};

// The number that starts `text`, unless it is only part of something else: a
// time, a ratio, a version, a size with its unit, or 1,024.
std::optional<Number> LeadingNumber(string_view text) {
  static const LazyRE2 kNumber = {
      R"(^(?:["']|[\w.]*(?:[Tt]ensor|[Aa]rray|float\d*|int\d+)\(\[?)?)"
      R"(([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?))))"
      R"((?:$|[\s,;|)\]}"'%+(±]|\.+(?:$|\s)|\\n))"};
  static const LazyRE2 kGrouped = {R"(^\d{1,3},\d{3}\b)"};
  const re2::StringPiece start(text.data(),
                               std::min(text.size(), kMaxWordBytes));
  re2::StringPiece digits;
  if (!RE2::PartialMatch(start, *kNumber, &digits)) return std::nullopt;
  const string_view number(digits.data(), digits.size());
  const bool is_integer =
      std::all_of(number.begin(), number.end(), absl::ascii_isdigit);
  const std::optional<double> value = ParseNumber(number);
  if (!value || (is_integer && RE2::PartialMatch(start, *kGrouped))) {
    return std::nullopt;
  }
  return Number{*value, is_integer};
}

// A metric of one data set: `name`, and the usual ways to join the two.
Field Qualified(std::string name, string_view split, string_view metric) {
  Field field{.name = std::move(name)};
  for (const char* joint : {"_", "/", ".", "-", " "}) {
    field.aliases.push_back(absl::StrCat(split, joint, metric));
    field.aliases.push_back(absl::AsciiStrToLower(field.aliases.back()));
  }
  field.aliases.emplace_back(metric);
  return field;
}

// The field that is named by the unquoted end of `text`.
std::optional<Field> PlainName(string_view text) {
  const string_view word = TakeLastWord(text);
  // Not a command line's --flag=1, a path, or a time of day.
  if (word.empty() || absl::ascii_isdigit(word[0]) || IsOneOf(word[0], "-./")) {
    return std::nullopt;
  }
  if (absl::ConsumeSuffix(&text, "'s ")) {
    // LightGBM's "valid_0's l2" is named as XGBoost would name it.
    const string_view split = TakeLastWord(text);
    return Qualified(absl::StrCat(split, "-", word), split, word);
  }
  if (absl::ConsumeSuffix(&text, " ")) {
    const string_view split = TakeLastWord(text);
    if (std::count(kSplits.begin(), kSplits.end(),
                   absl::AsciiStrToLower(split)) > 0) {
      return Qualified(absl::StrCat(split, " ", word), split, word);
    }
  }
  return Field{.name = std::string(word)};
}

class Scanner {
 public:
  Scanner(string_view line, const std::set<std::string>& wanted)
      : line_(line), wanted_(wanted) {}

  std::vector<Field> Scan() && {
    for (size_t at = 0; at < line_.size(); ++at) {
      if (line_[at] == '=' || line_[at] == ':') OnSeparator(at);
      if (line_[at] == '{') objects_.push_back(std::exchange(next_object_, ""));
      if (line_[at] == '}' && !objects_.empty()) objects_.pop_back();
    }
    return std::move(fields_);
  }

 private:
  void OnSeparator(size_t at) {
    const size_t reach = std::min(at, kMaxWordBytes);
    const string_view before =
        absl::StripTrailingAsciiWhitespace(line_.substr(at - reach, reach));
    const string_view after =
        absl::StripLeadingAsciiWhitespace(line_.substr(at + 1));
    const std::optional<string_view> key = QuotedKey(before);
    if (absl::StartsWith(after, "{")) {
      next_object_ = key.value_or("");
      return;
    }
    const std::optional<Number> number = LeadingNumber(after);
    if (!number) return;
    std::optional<Field> field = key ? KeyName(*key) : Name(before);
    if (!field) return;
    // Such as train.py:12 and localhost:8080.
    const bool is_address = !key && line_[at] == ':' && number->is_integer &&
                            absl::ascii_isdigit(line_[at + 1]);
    if (is_address && !wanted_.contains(field->name)) return;
    field->value = number->value;
    fields_.push_back(*std::move(field));
  }

  // A key of nested objects is named by its path: val.loss.
  Field KeyName(string_view key) const {
    std::string path;
    for (size_t i = 0; i < std::min(objects_.size(), kMaxDepth); ++i) {
      if (objects_[i].empty() || objects_[i] == "metrics") continue;
      absl::StrAppend(&path, path.empty() ? "" : ".", objects_[i]);
    }
    if (path.empty()) return {.name = std::string(key)};
    return Qualified(absl::StrCat(path, ".", key), path, key);
  }

  // The plain name, unless a wanted one takes in more of the text.
  std::optional<Field> Name(string_view before) const {
    std::optional<Field> field = PlainName(before);
    for (const std::string& name : wanted_) {
      string_view rest = before;
      if ((!field || name.size() > field->name.size()) && !name.empty() &&
          absl::ConsumeSuffix(&rest, name) && TakeLastWord(rest).empty()) {
        field = Field{.name = name};
      }
    }
    return field;
  }

  const string_view line_;
  const std::set<std::string>& wanted_;
  std::vector<string_view> objects_;
  string_view next_object_;
  std::vector<Field> fields_;
};

}  // namespace

std::vector<Field> ScanFields(string_view line,
                              const std::set<std::string>& wanted) {
  return Scanner(line, wanted).Scan();
}

std::optional<double> ScanCell(string_view line, const std::string& name) {
  const auto is_same = [](char a, char b) {
    return absl::ascii_tolower(a) == absl::ascii_tolower(b) ||
           (IsOneOf(a, " _-") && IsOneOf(b, " _-"));
  };
  std::optional<double> value;
  for (size_t at = 0; !name.empty(); ++at) {
    at = std::search(line.begin() + at, line.end(), name.begin(), name.end(),
                     is_same) -
         line.begin();
    if (at == line.size()) break;
    const string_view before =
        absl::StripTrailingAsciiWhitespace(line.substr(0, at));
    const string_view after = line.substr(at + name.size());
    // After a word, it would be only the end of another name.
    const bool starts_cell =
        before.empty() || IsOneOf(before.back(), "|,;:)]") ||
        (before.size() < at && absl::ascii_isdigit(before.back()));
    if (!starts_cell || after.empty() || !absl::ascii_isblank(after[0]))
      continue;
    if (const auto number =
            LeadingNumber(absl::StripLeadingAsciiWhitespace(after))) {
      value = number->value;
    }
  }
  return value;
}

}  // namespace kriger::supervisor
