#ifndef KRIGER_SUPERVISOR_LAST_WORDS_H_
#define KRIGER_SUPERVISOR_LAST_WORDS_H_

#include <array>
#include <initializer_list>
#include <string>

#include "absl/strings/string_view.h"
#include "supervisor/terminal_lines.h"

namespace kriger::supervisor {

// Keeps the end of a command's output, to say why it failed.
class LastWords {
 public:
  void Feed(Stream stream, absl::string_view bytes);

  // Among the last lines: an exception, else a line that speaks of an error,
  // else the last one, with standard error ahead of standard output and both
  // ahead of warnings and progress bars.
  std::string MostTellingLine() const;

  // The last lines of standard output, as a terminal would show them.
  std::string LastLines(size_t count) const;

  // Whether any of these, given in small letters, is near the end in any case.
  bool Mention(std::initializer_list<absl::string_view> words) const;

 private:
  std::array<std::string, 2> ends_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_LAST_WORDS_H_
