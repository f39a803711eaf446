#ifndef KRIGER_SUPERVISOR_TERMINAL_LINES_H_
#define KRIGER_SUPERVISOR_TERMINAL_LINES_H_

#include <cstddef>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace kriger::supervisor {

enum class Stream { kOut, kErr };

// Turns the bytes of one stream into the lines that a terminal would show:
// valid UTF-8, without colours, in bounded memory. A very long line loses its
// middle.
class TerminalLines {
 public:
  // Receives each line that is not blank. An `overwritten` one did not stay on
  // the screen, as with a progress bar's redraws.
  using Handler = std::function<void(absl::string_view text, bool overwritten)>;

  explicit TerminalLines(Handler handler) : handler_(std::move(handler)) {}

  void Feed(absl::string_view bytes);

  // Ends the last line.
  void Finish() { EndLine(/*overwritten=*/false); }

 private:
  enum class State { kText, kEscape, kControlSequence, kTitle };

  void OnText(char byte);
  void OnEscaped(char byte);
  void Print(char byte);
  void EndLine(bool overwritten);

  Handler handler_;
  State state_ = State::kText;
  std::string line_;
  size_t cursor_ = 0;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_TERMINAL_LINES_H_
