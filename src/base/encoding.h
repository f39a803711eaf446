#ifndef KRIGER_BASE_ENCODING_H_
#define KRIGER_BASE_ENCODING_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace kriger {

struct DecodedText {
  // UTF-8 without a byte-order mark: all of it, or the start that is valid.
  std::string text;
  bool is_valid = true;
  // What it was read as, or should have been.
  const char* encoding = "UTF-8";
  // If it was read as Windows-1252: the offset of the first byte that is not
  // ASCII.
  std::optional<size_t> legacy_from;
};

// Reads a user's file as UTF-8, UTF-16, UTF-32 or Windows-1252.
DecodedText Decode(absl::string_view bytes);

}  // namespace kriger

#endif  // KRIGER_BASE_ENCODING_H_
