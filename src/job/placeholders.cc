#include "job/placeholders.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "job/shell_syntax.h"

namespace kriger::job {

const std::string* Placeholders::Consume(absl::string_view& text) {
  if (!absl::StartsWith(text, "{")) return nullptr;
  const size_t end = text.find('}');
  if (end == absl::string_view::npos) return nullptr;
  const auto found = values_.find(std::string(text.substr(1, end - 1)));
  if (found == values_.end()) return nullptr;
  text.remove_prefix(end + 1);
  used_.insert(found->first);
  return &found->second;
}

const Placeholders::Words* Placeholders::ConsumeWordList(
    absl::string_view& text) const {
  for (const auto& [name, words] : word_lists_) {
    if (absl::ConsumePrefix(&text, absl::StrCat("${", name, "}")))
      return &words;
    absl::string_view rest = text;
    if (absl::ConsumePrefix(&rest, "$" + name) &&
        (rest.empty() || (!absl::ascii_isalnum(rest[0]) && rest[0] != '_'))) {
      text = rest;
      return &words;
    }
  }
  return nullptr;
}

void Placeholders::Expand(absl::string_view word, Words& expanded) {
  absl::string_view rest = word;
  if (const Words* words = ConsumeWordList(rest); words && rest.empty()) {
    expanded.insert(expanded.end(), words->begin(), words->end());
    return;
  }
  std::string& text = expanded.emplace_back();
  while (!word.empty()) {
    if (const std::string* value = Consume(word)) {
      text += *value;
    } else {
      text += word.front();
      word.remove_prefix(1);
    }
  }
}

std::string Placeholders::ExpandScript(absl::string_view script) {
  std::string assignments;
  std::string expanded;
  int variables = 0;
  Quoting quoting;
  const auto insert = [&](const std::string& value) {
    quoting.Advance('x');
    if (const std::string quoted = ShellQuote(value); quoted == value) {
      expanded += value;
    } else {
      // A shell does not run what a variable expands to, in any context.
      const std::string variable = absl::StrCat("kriger_value_", ++variables);
      absl::StrAppend(&assignments, variable, "=", quoted, "; ");
      expanded += quoting.Reference(variable);
    }
  };
  while (!script.empty()) {
    if (const Words* words =
            quoting.IsPlain() ? ConsumeWordList(script) : nullptr) {
      for (const std::string& word : *words) {
        if (&word != &words->front()) expanded += ' ';
        insert(word);
      }
    } else if (const std::string* value =
                   quoting.ClaimsBrace() ? nullptr : Consume(script)) {
      insert(*value);
    } else {
      quoting.Advance(script.front());
      expanded += script.front();
      script.remove_prefix(1);
    }
  }
  return assignments + expanded;
}

}  // namespace kriger::job
