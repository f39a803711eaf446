#include "os/log.h"

#include <unistd.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "os/files.h"

namespace kriger::os {

void Log(absl::string_view message) {
  const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(),
                                            absl::UTCTimeZone());
  // One write, so that threads' lines stay whole.
  WriteAll(STDERR_FILENO, absl::StrCat(time, " ", message, "\n"), "the log")
      .IgnoreError();
}

}  // namespace kriger::os
