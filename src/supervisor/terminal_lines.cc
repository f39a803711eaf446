#include "supervisor/terminal_lines.h"

#include "absl/strings/ascii.h"
#include "base/text.h"

namespace kriger::supervisor {
namespace {

// Of each end of a long line.
constexpr size_t kKeptBytes = size_t{32} << 10;
// It joins the words on either side, so half a name or number is never read.
constexpr char kCutMark[] = "___";

}  // namespace

void TerminalLines::Feed(absl::string_view bytes) {
  for (const char byte : bytes) {
    // A line end also ends a broken escape sequence.
    if (byte == '\n') state_ = State::kText;
    if (state_ == State::kText) {
      OnText(byte);
    } else {
      OnEscaped(byte);
    }
  }
}

void TerminalLines::OnText(char byte) {
  switch (byte) {
    case '\n':
      return EndLine(/*overwritten=*/false);
    case '\r':
      cursor_ = 0;
      return;
    case '\b':
      while (cursor_ > 0 && IsContinuation(line_[--cursor_])) {
      }
      return;
    case '\x1b':
      state_ = State::kEscape;
      return;
    default:
      if (byte == '\t' || !absl::ascii_iscntrl(byte)) Print(byte);
  }
}

void TerminalLines::OnEscaped(char byte) {
  if (byte == '\x1b') {
    state_ = State::kEscape;
  } else if (state_ == State::kTitle) {
    if (byte == '\a') state_ = State::kText;
  } else if (state_ == State::kEscape) {
    if (byte == '[') {
      state_ = State::kControlSequence;
    } else if (byte == ']') {
      state_ = State::kTitle;
    } else if (byte < ' ' || byte > '/') {
      state_ = State::kText;
    }
  } else if (byte >= '@' && byte <= '~') {
    state_ = State::kText;
    // The cursor moves up, to draw over this line later; or to the margin.
    if (byte == 'A' || byte == 'F') EndLine(/*overwritten=*/true);
    if (byte == 'G') cursor_ = 0;
  }
}

void TerminalLines::Print(char byte) {
  if (cursor_ < line_.size()) {
    // Redraws mean to replace the rest of the line, even when they are shorter.
    if (cursor_ == 0) EndLine(/*overwritten=*/true);
    line_.resize(cursor_);
  }
  line_ += byte;
  if (line_.size() > 3 * kKeptBytes) {
    line_.replace(kKeptBytes, kKeptBytes, kCutMark);
  }
  cursor_ = line_.size();
}

void TerminalLines::EndLine(bool overwritten) {
  const absl::string_view text = absl::StripTrailingAsciiWhitespace(line_);
  if (!IsUtf8(text)) {
    handler_(ToUtf8(text), overwritten);
  } else if (!text.empty()) {
    handler_(text, overwritten);
  }
  line_.clear();
  cursor_ = 0;
}

}  // namespace kriger::supervisor
