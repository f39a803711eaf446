// Just enough of a shell's syntax to add to a user's script. It is no full
// parser; where it errs, a value is split or gains stray quotes, but is still
// never run.

#ifndef KRIGER_JOB_SHELL_SYNTAX_H_
#define KRIGER_JOB_SHELL_SYNTAX_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kriger::job {

// Follows a script's quotes, command substitutions and comments, a character at
// a time.
class Quoting {
 public:
  void Advance(char c);

  bool InComment() const { return Inside() == '\n'; }
  // Whether the next character is outside every construct, and not escaped.
  bool IsPlain() const { return closers_.empty() && !escaped_; }
  // Whether a brace here belongs to the shell.
  bool ClaimsBrace() const;

  // Text that gives a variable's value here, as part of one word.
  std::string Reference(absl::string_view variable) const;

 private:
  // The character that ends the innermost construct, or 0.
  char Inside() const { return closers_.empty() ? '\0' : closers_.back(); }

  std::string closers_;
  char previous_ = '\n';
  bool escaped_ = false;
};

// A script, cut where its last command starts and ends. Appended words go to
// that command; comments and semicolons after it would swallow them.
struct ScriptEnd {
  absl::string_view before;
  absl::string_view last_command;
};
ScriptEnd FindLastCommand(absl::string_view script);

}  // namespace kriger::job

#endif  // KRIGER_JOB_SHELL_SYNTAX_H_
