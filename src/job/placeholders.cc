#include "job/placeholders.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kriger::job {
namespace {

// Follows a script's quotes, command substitutions and comments, a character at
// a time. It is no full parser; where it errs, a value is split or gains stray
// quotes, but is still never run.
class Quoting {
 public:
  void Advance(char c) {
    const char inside = Inside();
    const bool escaped = std::exchange(escaped_, false);
    const char previous = std::exchange(previous_, escaped ? 'x' : c);
    if (escaped) return;
    if (c == inside) {
      closers_.pop_back();
    } else if (inside == '\'' || inside == '\n') {
      return;
    } else if (c == '\\') {
      escaped_ = true;
    } else if (c == '(' && (inside != '"' || previous == '$')) {
      closers_ += ')';
    } else if (c == '"' || c == '`' || (c == '\'' && inside != '"')) {
      closers_ += c;
    } else if (c == '#' && inside != '"' && absl::ascii_isspace(previous)) {
      closers_ += '\n';
    }
  }

  // Whether a brace here belongs to the shell.
  bool ClaimsBrace() const {
    return escaped_ || Inside() == '\n' ||
           (previous_ == '$' && Inside() != '\'');
  }

  // Text that gives a variable's value here, as part of one word.
  std::string Reference(absl::string_view variable) const {
    const std::string bare = absl::StrCat("${", variable, "}");
    if (Inside() == '"') return bare;
    if (Inside() == '\'') return absl::StrCat("'\"", bare, "\"'");
    return absl::StrCat("\"", bare, "\"");
  }

 private:
  // The character that ends the innermost construct, or 0.
  char Inside() const { return closers_.empty() ? '\0' : closers_.back(); }

  std::string closers_;
  char previous_ = '\n';
  bool escaped_ = false;
};

}  // namespace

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
