#include "study/constraints/tokens.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "study/validation_parts.h"

namespace kriger::constraints {
namespace {

using TokenKind = Token::Kind;
using validation::Quoted;

// The longer of two that start alike comes first.
constexpr absl::string_view kSigns[] = {
    "**", "//", "==", "!=", "<=", ">=", "&&", "||", "+", "-", "*",
    "/",  "%",  "<",  ">",  "!",  "(",  ")",  "[",  "]", ","};

constexpr std::pair<char, const char*> kMistakes[] = {
    {'=', "write == to compare, or <= and >= in this order"},
    {'^', "write ** for a power"},
    {'&', "write `and`"},
    {'|', "write `or`"},
    {'{', "write a parameter's name without braces"},
    {'?', "write `a if condition else b`"}};

bool IsInWord(char c) {
  return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
}

std::optional<Token> LongestName(absl::string_view text,
                                 const std::vector<Parameter>& parameters) {
  std::optional<Token> found;
  for (int index = 0; index < std::ssize(parameters); ++index) {
    const std::string& name = parameters[index].name();
    if (!absl::StartsWith(text, name) ||
        (text.size() > name.size() && IsInWord(text[name.size()])) ||
        (found && found->text.size() >= name.size())) {
      continue;
    }
    found = {.kind = TokenKind::kParameter, .text = name, .parameter = index};
  }
  return found;
}

absl::StatusOr<Token> TakeQuoted(absl::string_view& text,
                                 const std::vector<Parameter>& parameters) {
  const char quote = text.front();
  const size_t end = text.find(quote, 1);
  if (end == absl::string_view::npos) {
    return absl::InvalidArgumentError(absl::StrCat("the quote before ",
                                                   Quoted(text.substr(1)),
                                                   " is not closed; close it"));
  }
  const std::string inner(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  if (quote != '`') return Token{.kind = TokenKind::kText, .text = inner};
  const std::optional<Token> name = LongestName(inner, parameters);
  if (name && name->text == inner) return *name;
  return Token{.kind = TokenKind::kWord, .text = inner};
}

absl::StatusOr<Token> TakeNumber(absl::string_view& text) {
  Token token{.kind = TokenKind::kNumber};
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), token.number);
  const char* word_end = std::find_if_not(
      end, text.end(), [](char c) { return IsInWord(c) || c == '.'; });
  token.text.assign(text.begin(), word_end);
  if (error != std::errc() || word_end != end) {
    return absl::InvalidArgumentError(
        Quoted(token.text) +
        " is not a number; write one such as 512, 0.5 or 1e6, and * for a "
        "product");
  }
  text.remove_prefix(token.text.size());
  return token;
}

absl::StatusOr<Token> Take(absl::string_view& text,
                           const std::vector<Parameter>& parameters) {
  const char first = text.front();
  if (first == '\'' || first == '"' || first == '`') {
    return TakeQuoted(text, parameters);
  }
  const auto take = [&text](Token token) {
    text.remove_prefix(token.text.size());
    return token;
  };
  if (IsInWord(first)) {
    if (auto name = LongestName(text, parameters)) return take(*name);
  }
  if (absl::ascii_isdigit(first) || first == '.') return TakeNumber(text);
  if (IsInWord(first)) {
    const char* end = std::find_if_not(text.begin(), text.end(), [](char c) {
      return IsInWord(c) || c == '.';
    });
    return take(
        {.kind = TokenKind::kWord, .text = std::string(text.begin(), end)});
  }
  for (const absl::string_view sign : kSigns) {
    if (!absl::StartsWith(text, sign)) continue;
    return take({.kind = TokenKind::kSign, .text = std::string(sign)});
  }
  const auto* mistake =
      std::ranges::find(kMistakes, first, &std::pair<char, const char*>::first);
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(text.substr(0, 1)), " has no meaning here; ",
                   mistake != std::end(kMistakes)
                       ? mistake->second
                       : "use arithmetic, comparisons, `and`, `or` and `not`"));
}

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenize(
    absl::string_view text, const std::vector<Parameter>& parameters) {
  std::vector<Token> tokens;
  while (!(text = absl::StripLeadingAsciiWhitespace(text)).empty()) {
    ASSIGN_OR_RETURN(Token token, Take(text, parameters));
    tokens.push_back(std::move(token));
  }
  tokens.emplace_back();
  return tokens;
}

}  // namespace kriger::constraints
