#ifndef KRIGER_OS_LOG_H_
#define KRIGER_OS_LOG_H_

#include "absl/strings/string_view.h"

namespace kriger::os {

// Writes a line, with the time, to standard error.
void Log(absl::string_view message);

}  // namespace kriger::os

#endif  // KRIGER_OS_LOG_H_
