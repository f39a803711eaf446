#include "job/shell_syntax.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace kriger::job {

void Quoting::Advance(char c) {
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

bool Quoting::ClaimsBrace() const {
  return escaped_ || InComment() || (previous_ == '$' && Inside() != '\'');
}

std::string Quoting::Reference(absl::string_view variable) const {
  std::string bare = absl::StrCat("${", variable, "}");
  if (Inside() == '"') return bare;
  if (Inside() == '\'') return absl::StrCat("'\"", bare, "\"'");
  return absl::StrCat("\"", bare, "\"");
}

ScriptEnd FindLastCommand(absl::string_view script) {
  Quoting quoting;
  size_t start = 0;
  size_t end = 0;
  bool between_commands = true;
  for (size_t i = 0; i < script.size(); ++i) {
    const char c = script[i];
    const bool was_plain = quoting.IsPlain() || quoting.InComment();
    quoting.Advance(c);
    const bool redirects = i > 0 && absl::StrContains("<>", script[i - 1]);
    if (quoting.InComment()) continue;
    if (was_plain && absl::StrContains(";|&\n", c) && !redirects) {
      between_commands = true;
      // A last "&" changes what the command does, so it stays.
      if (c == '&') end = i + 1;
    } else if (!was_plain || !absl::ascii_isspace(c)) {
      if (std::exchange(between_commands, false)) start = i;
      end = i + 1;
    }
  }
  // A bare "#" at the very end is the usual way to say that no words may
  // follow.
  if (quoting.InComment() && absl::EndsWith(script, "#")) end = script.size();
  return {script.substr(0, start), script.substr(start, end - start)};
}

}  // namespace kriger::job
