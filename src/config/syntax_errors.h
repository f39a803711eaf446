// Puts libyaml's complaints in a user's words.

#ifndef KRIGER_CONFIG_SYNTAX_ERRORS_H_
#define KRIGER_CONFIG_SYNTAX_ERRORS_H_

#include <yaml.h>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

Position PositionOf(const yaml_mark_t& mark, const Position& start);

// Reports why `parser` failed on `text`, with the likeliest mend.
void ReportSyntaxError(const yaml_parser_t& parser, absl::string_view text,
                       const Position& start, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_SYNTAX_ERRORS_H_
