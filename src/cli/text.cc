#include "cli/text.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/numbers.h"
#include "base/text.h"
#include "re2/re2.h"

namespace kriger::cli {
namespace {

// Removes the first character of valid UTF-8 `text`, and returns it.
char32_t TakeCharacter(absl::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  char32_t character = length == 1 ? lead : lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    character = character << 6 | (byte & 0x3F);
  }
  text.remove_prefix(std::min(length, text.size()));
  return character;
}

bool IsControl(char32_t c) {
  const bool redirects_text =
      (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || redirects_text;
}

int WidthOf(char32_t character) {
  if (character < 0x80) return 1;
  // The process keeps the C locale, in which wcwidth knows only ASCII.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(character));
  uselocale(before);
  // Too wide a guess leaves a gap; too narrow a one would wrap the line.
  return width < 0 ? 2 : width;
}

}  // namespace

std::string Printable(absl::string_view text) {
  const std::string valid = ToUtf8(text);
  std::string printable;
  for (absl::string_view rest = valid; !rest.empty();) {
    const char* const start = rest.data();
    const auto character = static_cast<unsigned>(TakeCharacter(rest));
    if (!IsControl(character)) {
      printable.append(start, rest.data());
    } else if (character == '\t' || character == '\n' || character == '\r') {
      printable += ' ';
    } else if (character < 0x80) {
      absl::StrAppendFormat(&printable, "\\x%02x", character);
    } else {
      absl::StrAppendFormat(&printable, "\\u%04x", character);
    }
  }
  return printable;
}

std::string PrintableLines(absl::string_view text) {
  return absl::StrJoin(absl::StrSplit(text, '\n'), "\n",
                       [](std::string* out, absl::string_view line) {
                         out->append(Printable(line));
                       });
}

std::string FirstLine(absl::string_view text) {
  const size_t end = text.find('\n');
  if (end == absl::string_view::npos) return std::string(text);
  return std::string(absl::StripSuffix(text.substr(0, end), ":"));
}

int DisplayWidth(absl::string_view text) {
  int width = 0;
  while (!text.empty()) width += WidthOf(TakeCharacter(text));
  return width;
}

std::string Fit(absl::string_view text, int width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  const int dots = std::clamp(width, 0, 3);
  absl::string_view rest = text;
  size_t kept = 0;
  for (int used = dots; !rest.empty(); kept = text.size() - rest.size()) {
    used += WidthOf(TakeCharacter(rest));
    if (used > width) break;
  }
  return std::string(text.substr(0, kept)).append(dots, '.');
}

std::string PrintableWord(absl::string_view word) {
  if (Printable(word) == word) return ShellQuote(word);
  std::string quoted = "$'";
  for (const char c : word) {
    if (c == '\n') {
      quoted += "\\n";
    } else if (absl::ascii_isprint(c)) {
      if (c == '\\' || c == '\'') quoted += '\\';
      quoted += c;
    } else {
      // Three octal digits never swallow the character after them.
      absl::StrAppendFormat(&quoted, "\\%03o", static_cast<unsigned char>(c));
    }
  }
  return quoted + "'";
}

std::vector<std::string> LastLines(absl::string_view output, int count) {
  static constexpr LazyRE2 kEscapeSequence = {R"(\x1b\[[0-?]*[ -/]*[@-~])"};
  std::string plain = ToUtf8(output);
  RE2::GlobalReplace(&plain, *kEscapeSequence, "");
  std::vector<std::string> lines;
  for (absl::string_view line : absl::StrSplit(plain, '\n')) {
    line = absl::StripTrailingAsciiWhitespace(line);
    line.remove_prefix(line.find_last_of("\r\b") + 1);
    if (!line.empty()) lines.push_back(Printable(line));
  }
  lines.erase(lines.begin(),
              lines.end() - std::min<ptrdiff_t>(count, std::ssize(lines)));
  return lines;
}

std::string RoundedNumber(double value) {
  if (IsWhole(value) || !std::isfinite(value)) return FormatNumber(value);
  return absl::StrFormat("%.5g", value);
}

std::string ShortDuration(absl::Duration duration) {
  duration = std::max(duration, absl::ZeroDuration());
  const int64_t seconds = absl::ToInt64Seconds(duration);
  const int64_t minutes = seconds / 60;
  const int64_t hours = minutes / 60;
  if (seconds < 1) {
    return absl::StrCat("0.", absl::ToInt64Milliseconds(duration) / 100, "s");
  }
  if (minutes < 1) return absl::StrCat(seconds, "s");
  if (hours < 1) return absl::StrFormat("%dm%02ds", minutes, seconds % 60);
  if (hours < 24) return absl::StrFormat("%dh%02dm", hours, minutes % 60);
  return absl::StrFormat("%dd%02dh", hours / 24, hours % 24);
}

std::string ShortSize(int64_t bytes) {
  if (bytes < 1024) return CountOf(bytes, "byte");
  const char* prefix = "KMGTPE";
  double size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024; size /= 1024) ++prefix;
  return absl::StrFormat("%.1f %ciB", size, *prefix);
}

}  // namespace kriger::cli
