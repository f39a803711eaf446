// Kriger's own lines in a trial's log.

#ifndef KRIGER_OS_EVENT_LINE_H_
#define KRIGER_OS_EVENT_LINE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kriger::os {

// "[kriger 2026-12-25T14:03:07Z] TEXT\n", with the present time. Each line of
// `text` gets that mark.
std::string EventLine(absl::string_view text);

bool IsEventLine(absl::string_view line);

// `log` with only what its programs printed.
std::string WithoutEventLines(absl::string_view log);

}  // namespace kriger::os

#endif  // KRIGER_OS_EVENT_LINE_H_
