// Results go to standard output; progress and warnings to standard error.

#ifndef KRIGER_CLI_CONSOLE_H_
#define KRIGER_CLI_CONSOLE_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "cli/layout.h"

namespace kriger::cli {

// Writes `bytes` as they are.
absl::Status PrintResult(absl::string_view bytes);

// Writes `text`, made printable, and a line end. False when nobody is left to
// read it.
bool Note(absl::string_view text);

// The same for bytes as they are, such as a trial's output.
bool NoteBytes(absl::string_view bytes);

void Warn(absl::string_view text);

// The terminal on `fd` as it is now, unless it is a dumb one or none.
std::optional<Screen> FindScreen(int fd);

// Opens /dev/null for a standard descriptor that is closed, lest a socket take
// its number and receive what is printed.
void FillStandardDescriptors();

}  // namespace kriger::cli

#endif  // KRIGER_CLI_CONSOLE_H_
