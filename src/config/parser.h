// YAML or JSON in, a tree out.

#ifndef KRIGER_CONFIG_PARSER_H_
#define KRIGER_CONFIG_PARSER_H_

#include <cstddef>
#include <optional>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

inline constexpr size_t kMaxFileBytes = size_t{1} << 20;

// The one document in `bytes`, with aliases and merge keys expanded; a null
// node if there is none. Returns nothing after an error of syntax.
std::optional<Node> Parse(absl::string_view bytes, const Position& start,
                          Diagnostics& diagnostics);

enum class KeyMatch { kExact, kAnySpelling };

// Leaves the first of each key in `map`. Other than by merging, a second one is
// an error.
void DropRepeatedKeys(Node& map, KeyMatch match, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_PARSER_H_
