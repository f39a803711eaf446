#include "base/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/text.h"

namespace kriger {
namespace {

constexpr char kByteOrderMark[] = "\xEF\xBB\xBF";

// The encoding that a byte-order mark or an ASCII first character gives away.
const char* WideEncoding(absl::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  const absl::string_view zeros("\0\0", 2);
  const bool little = absl::StartsWith(bytes, "\xFF\xFE") || bytes[1] == 0;
  if (absl::StartsWith(bytes, zeros)) return "UTF-32BE";
  if (little) return bytes.substr(2, 2) == zeros ? "UTF-32LE" : "UTF-16LE";
  const bool big = absl::StartsWith(bytes, "\xFE\xFF") || bytes[0] == 0;
  return big ? "UTF-16BE" : nullptr;
}

// Whether all of `bytes` is valid. `text` gets the valid start, as UTF-8.
bool Convert(std::string bytes, const char* encoding, std::string& text) {
  text.clear();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return false;
  text.resize(3 * bytes.size());
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0;
}

}  // namespace

DecodedText Decode(absl::string_view bytes) {
  DecodedText decoded{.text = std::string(bytes)};
  std::string& text = decoded.text;
  if (const char* wide = WideEncoding(bytes)) {
    decoded.encoding = wide;
    decoded.is_valid = Convert(std::string(bytes), wide, text);
  } else if (!IsUtf8(bytes)) {
    Convert(std::string(bytes), "UTF-8", text);
    // Any UTF-8 before the fault rules out an older encoding.
    decoded.is_valid = std::ranges::all_of(text, absl::ascii_isascii);
    if (decoded.is_valid) {
      decoded.legacy_from = text.size();
      decoded.is_valid = Convert(std::string(bytes), "WINDOWS-1252", text);
    }
  }
  size_t start = 0;
  while (text.compare(start, 3, kByteOrderMark) == 0) start += 3;
  text.erase(0, start);
  return decoded;
}

}  // namespace kriger
