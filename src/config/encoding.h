// Turns a file's bytes into text that libyaml reads as its author meant it.

#ifndef KRIGER_CONFIG_ENCODING_H_
#define KRIGER_CONFIG_ENCODING_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

// `bytes` as UTF-8 without a byte-order mark, or nothing after an error.
std::optional<std::string> DecodeText(absl::string_view bytes,
                                      const Position& start,
                                      Diagnostics& diagnostics);

// If `text` is JSON, comments allowed, the same without the parts of JSON that
// YAML 1.1 lacks, and with its lines and columns kept. Otherwise `text`.
std::string JsonAsYaml(std::string text);

// The position that follows `text`, which is UTF-8 and begins at `start`.
Position PositionAfter(absl::string_view text, Position start);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_ENCODING_H_
