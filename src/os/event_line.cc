#include "os/event_line.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace kriger::os {

std::string EventLine(absl::string_view text) {
  const std::string mark = absl::FormatTime("[kriger %Y-%m-%dT%H:%M:%SZ] ",
                                            absl::Now(), absl::UTCTimeZone());
  std::string lines;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n')) {
    absl::StrAppend(&lines, mark, line, "\n");
  }
  return lines;
}

bool IsEventLine(absl::string_view line) {
  constexpr absl::string_view kShape = "[kriger 0000-00-00T00:00:00Z] ";
  return std::ranges::equal(
      kShape, line.substr(0, kShape.size()), [](char expected, char found) {
        return expected == '0' ? absl::ascii_isdigit(found) : expected == found;
      });
}

std::string WithoutEventLines(absl::string_view log) {
  std::string output;
  while (!log.empty()) {
    const size_t size = std::min(log.find('\n'), log.size() - 1) + 1;
    if (!IsEventLine(log)) output.append(log.data(), size);
    log.remove_prefix(size);
  }
  return output;
}

}  // namespace kriger::os
