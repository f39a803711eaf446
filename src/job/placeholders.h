// Replaces {NAME} in a job's command.

#ifndef KRIGER_JOB_PLACEHOLDERS_H_
#define KRIGER_JOB_PLACEHOLDERS_H_

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace kriger::job {

// Braces around anything but a known name stay as they are, and a value is
// never searched for placeholders itself.
class Placeholders {
 public:
  explicit Placeholders(std::map<std::string, std::string> values)
      : values_(std::move(values)) {}

  // For one argument of a program.
  std::string Expand(absl::string_view word);

  // For text that a shell will run. Whatever the quoting around it, a value
  // reaches its command unexpanded. ${NAME} is left to the shell.
  std::string ExpandScript(absl::string_view script);

  // The names that have been replaced so far.
  const std::set<std::string>& used() const { return used_; }

 private:
  // If `text` starts with a placeholder, consumes it and gives its value.
  const std::string* Consume(absl::string_view& text);

  std::map<std::string, std::string> values_;
  std::set<std::string> used_;
};

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLACEHOLDERS_H_
