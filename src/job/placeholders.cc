#include "job/placeholders.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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

std::string Placeholders::Expand(absl::string_view word) {
  std::string expanded;
  while (!word.empty()) {
    if (const std::string* value = Consume(word)) {
      expanded += *value;
    } else {
      expanded += word.front();
      word.remove_prefix(1);
    }
  }
  return expanded;
}

std::string Placeholders::ExpandScript(absl::string_view script) {
  std::string assignments;
  std::string expanded;
  int variables = 0;
  Quoting quoting;
  while (!script.empty()) {
    const std::string* value =
        quoting.ClaimsBrace() ? nullptr : Consume(script);
    if (value == nullptr) {
      quoting.Advance(script.front());
      expanded += script.front();
      script.remove_prefix(1);
      continue;
    }
    quoting.Advance('x');
    if (const std::string quoted = ShellQuote(*value); quoted == *value) {
      expanded += *value;
    } else {
      // A shell does not run what a variable expands to, in any context.
      const std::string variable = absl::StrCat("kriger_value_", ++variables);
      absl::StrAppend(&assignments, variable, "=", quoted, "; ");
      expanded += quoting.Reference(variable);
    }
  }
  return assignments + expanded;
}

}  // namespace kriger::job
