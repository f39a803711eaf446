#include "cli/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace kriger::cli {
namespace {

bool LocaleIsUtf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (const std::optional<std::string> value = os::GetVariable(name)) {
      const std::string locale = absl::AsciiStrToLower(*value);
      return absl::StrContains(locale, "utf-8") ||
             absl::StrContains(locale, "utf8");
    }
  }
  return false;
}

}  // namespace

absl::Status PrintResult(absl::string_view bytes) {
  const absl::Status status =
      os::WriteAll(STDOUT_FILENO, bytes, "standard output");
  return status.ok() ? status : absl::DataLossError(status.message());
}

bool Note(absl::string_view text) {
  return NoteBytes(PrintableLines(text) + "\n");
}

bool NoteBytes(absl::string_view bytes) {
  // A full disk under a log file may pass; a closed pipe or terminal does not.
  const absl::Status status =
      os::WriteAll(STDERR_FILENO, bytes, "standard error");
  return status.ok() || absl::IsResourceExhausted(status);
}

void Warn(absl::string_view text) {
  Note(absl::StrCat("kriger: warning: ", text));
}

std::optional<Screen> FindScreen(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || os::GetVariable("TERM") == "dumb") {
    return std::nullopt;
  }
  return Screen{.columns = size.ws_col > 0 ? size.ws_col : 80,
                .rows = size.ws_row > 0 ? size.ws_row : 24,
                .color = !os::GetVariable("NO_COLOR"),
                .unicode = LocaleIsUtf8()};
}

void FillStandardDescriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return;
  }
}

}  // namespace kriger::cli
