// Small operations on text that people or shells will read.

#ifndef KRIGER_BASE_TEXT_H_
#define KRIGER_BASE_TEXT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kriger {

bool IsUtf8(absl::string_view text);

// Whether `byte` of UTF-8 text is within a character, and not its start.
constexpr bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// `text` with each invalid byte replaced by U+FFFD. One such byte in a proto's
// string field would make the whole message unreadable.
std::string ToUtf8(absl::string_view text);

// `text` as valid UTF-8, cut after about `max_bytes` and then ending in "...".
std::string Abbreviate(absl::string_view text, size_t max_bytes);

// `word` as a POSIX shell reads it back, in quotes only if it needs them.
std::string ShellQuote(absl::string_view word);

// A command line that a POSIX shell splits into `words`.
template <typename Words>
std::string ShellJoin(const Words& words) {
  std::string line;
  for (const auto& word : words) {
    if (!line.empty()) line += ' ';
    line += ShellQuote(word);
  }
  return line;
}

// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> ClosestMatch(
    absl::string_view word, const std::vector<std::string>& candidates);

// "1 trial", "2 trials".
std::string CountOf(int64_t count, absl::string_view noun);

}  // namespace kriger

#endif  // KRIGER_BASE_TEXT_H_
