// Text on its way to a terminal.

#ifndef KRIGER_CLI_TEXT_H_
#define KRIGER_CLI_TEXT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace kriger::cli {

// `text` on one line, unable to steer a terminal: tabs and line ends become
// spaces, other control characters escapes such as \x1b.
std::string Printable(absl::string_view text);

// The same for each line of `text`.
std::string PrintableLines(absl::string_view text);

// Without a colon that announces the further lines.
std::string FirstLine(absl::string_view text);

// The terminal columns that printable `text` takes.
int DisplayWidth(absl::string_view text);

// Printable `text` within `width` columns, ending in "..." if it was cut.
std::string Fit(absl::string_view text, int width);

// `word` as a shell reads it back, and printable too: where ShellQuote's result
// would not be, it is written as $'...'.
std::string PrintableWord(absl::string_view word);

// The last `count` lines of a program's output, as a terminal would leave them:
// without colours, and with only the last state of a progress bar.
std::vector<std::string> LastLines(absl::string_view output, int count);

// To five significant digits, or whole; for the eye, not to be read back.
std::string RoundedNumber(double value);

// In its two largest units: 0.4s, 42s, 3m05s, 2h10m, 3d04h.
std::string ShortDuration(absl::Duration duration);

// 12 bytes, 3.4 KiB, 1.2 GiB.
std::string ShortSize(int64_t bytes);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_TEXT_H_
