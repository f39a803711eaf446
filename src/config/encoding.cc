#include "config/encoding.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace kriger::config {
namespace {

// The UTF-16 code unit of the \uXXXX that starts `text`, or 0.
uint32_t EscapedUnit(absl::string_view text) {
  uint32_t unit = 0;
  const bool is_escape = absl::ConsumePrefix(&text, "\\u") &&
                         absl::SimpleHexAtoi(text.substr(0, 4), &unit);
  return is_escape ? unit : 0;
}

// The code of the character that starts `text` if JSON allows it in a string
// but YAML refuses it or takes it for a line break; otherwise 0.
uint32_t UnprintableCode(absl::string_view text) {
  if (text[0] == '\x7F') return 0x7F;
  if (text[0] == '\xC2' && static_cast<unsigned char>(text[1]) < 0xA0) {
    return static_cast<unsigned char>(text[1]);
  }
  if (absl::StartsWith(text, "\u2028")) return 0x2028;
  if (absl::StartsWith(text, "\u2029")) return 0x2029;
  if (absl::StartsWith(text, "\xEF\xBF\xBE")) return 0xFFFE;
  if (absl::StartsWith(text, "\xEF\xBF\xBF")) return 0xFFFF;
  return 0;
}

// Moves the string that starts `json` to the end of `yaml`.
void MoveString(absl::string_view& json, std::string& yaml) {
  size_t padding = 0;
  yaml += '"';
  json.remove_prefix(1);
  while (json[0] != '"') {
    size_t length = json[0] == '\\' ? 2 : 1;
    if (const uint32_t high = EscapedUnit(json); (high & 0xFC00) == 0xD800) {
      const uint32_t low = EscapedUnit(json.substr(6));
      absl::StrAppendFormat(&yaml, "\\U%08X",
                            0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF));
      length = 12;
      padding += 2;
    } else if (const uint32_t code = UnprintableCode(json); code != 0) {
      absl::StrAppendFormat(&yaml, "\\u%04X", code);
      length = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
    } else {
      yaml.append(json.data(), length);
    }
    json.remove_prefix(length);
  }
  json.remove_prefix(1);
  yaml.append(1, '"').append(padding, ' ');
}

// How much white space or comment starts `json`.
size_t GapLength(absl::string_view json) {
  if (absl::StartsWith(json, "/*")) return json.find("*/", 2) + 2;
  if (absl::StartsWith(json, "//")) {
    return std::min(json.find_first_of("\r\n"), json.size());
  }
  return absl::ascii_isspace(json[0]) ? 1 : 0;
}

}  // namespace

std::optional<std::string> DecodeText(absl::string_view bytes,
                                      const Position& start,
                                      Diagnostics& diagnostics) {
  DecodedText decoded = Decode(bytes);
  if (decoded.legacy_from) {
    diagnostics.Warn(
        PositionAfter(bytes.substr(0, *decoded.legacy_from), start),
        "this is not UTF-8, so it is read as Windows-1252; save the file as "
        "UTF-8");
  }
  if (decoded.is_valid) return std::move(decoded.text);
  diagnostics.Error(PositionAfter(decoded.text, start), "this is not valid ",
                    decoded.encoding, "; save the file as UTF-8");
  return std::nullopt;
}

std::string JsonAsYaml(std::string text) {
  // The JSON parser would stop at a NUL byte and accept what precedes it.
  if (text.find('\0') != std::string::npos ||
      !nlohmann::json::accept(text, /*ignore_comments=*/true)) {
    return text;
  }
  std::string yaml;
  size_t string_end = 0;
  for (absl::string_view json = text; !json.empty();) {
    if (json[0] == '"') {
      MoveString(json, yaml);
      string_end = yaml.size();
    } else if (const size_t gap = GapLength(json); gap > 0) {
      for (const char c : json.substr(0, gap)) {
        yaml += c == '\n' || c == '\r' ? c : ' ';
      }
      json.remove_prefix(gap);
    } else {
      // YAML wants a colon on its key's line.
      yaml.insert(json[0] == ':' ? string_end : yaml.size(), 1, json[0]);
      json.remove_prefix(1);
    }
  }
  return yaml;
}

Position PositionAfter(absl::string_view text, Position start) {
  char previous = 0;
  for (const char c : text) {
    if (c == '\r' || c == '\n') {
      if (c == '\r' || previous != '\r') ++start.line;
      start.column = 1;
    } else if (!IsContinuation(c)) {
      ++start.column;
    }
    previous = c;
  }
  return start;
}

}  // namespace kriger::config
