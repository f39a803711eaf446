// Replaces {NAME} in a job's command.

#ifndef KRIGER_JOB_PLACEHOLDERS_H_
#define KRIGER_JOB_PLACEHOLDERS_H_

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace kriger::job {

// Braces around anything but a known name stay as they are, and a value is
// never searched for placeholders itself.
class Placeholders {
 public:
  using Words = std::vector<std::string>;

  // Each of `word_lists` replaces its $NAME or ${NAME}, outside quotes.
  Placeholders(std::map<std::string, std::string> values,
               std::map<std::string, Words> word_lists)
      : values_(std::move(values)), word_lists_(std::move(word_lists)) {}

  // For one argument of a program.
  void Expand(absl::string_view word, Words& expanded);

  // For text that a shell will run. Whatever the quoting around it, a value
  // reaches its command unexpanded. Other variables are left to the shell.
  std::string ExpandScript(absl::string_view script);

  // The names that have been replaced so far.
  const std::set<std::string>& used() const { return used_; }

 private:
  // If `text` starts with a placeholder, consumes it and gives its value.
  const std::string* Consume(absl::string_view& text);
  const Words* ConsumeWordList(absl::string_view& text) const;

  std::map<std::string, std::string> values_;
  std::map<std::string, Words> word_lists_;
  std::set<std::string> used_;
};

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLACEHOLDERS_H_
