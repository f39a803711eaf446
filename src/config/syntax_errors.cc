#include "config/syntax_errors.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "config/encoding.h"
#include "re2/re2.h"

namespace kriger::config {
namespace {

// libyaml's words, the cause in ours, and the mend.
struct Advice {
  const char* problem;
  const char* cause;
  const char* mend;
};

constexpr Advice kAdvice[] = {
    {"mapping values are not allowed", "a key cannot start here",
     "line it up with the keys above it, or put a value that has ': ' in "
     "quotes"},
    {"are not allowed in this context",
     "a list item or a key cannot start here",
     "start it on a line of its own, or put the value in quotes"},
    {"did not find expected key", "a key was expected here",
     "check the indentation, or put the whole value in quotes"},
    {"did not find expected '-'", "a list item was expected here",
     "check the indentation, or put the whole item in quotes"},
    {"invalid Unicode character escape", "this escape is not a character",
     "write the character itself"},
    {"unknown escape", "this backslash starts no escape",
     "double it, or in YAML use single quotes"},
    {"hexdecimal number", "this backslash starts no escape",
     "double it, or in YAML use single quotes"},
    {"cannot start any token", "a value cannot start with this character",
     "put the value in quotes"},
    {"expected <document start>", "text follows the end of the config",
     "remove it, or check the brackets and the indentation above"},
    {"expected node content", "a value was expected here",
     "check the commas and brackets, or put the value in quotes"},
};

// `text` from the character at `mark`, whose index counts characters.
absl::string_view TextFrom(absl::string_view text, const yaml_mark_t& mark) {
  size_t characters = 0;
  const auto* found = std::ranges::find_if(text, [&](char byte) {
    return !IsContinuation(byte) && characters++ == mark.index;
  });
  return text.substr(found - text.begin());
}

// Reports the traces of a web page or a chat that text was copied from.
bool ReportPasted(absl::string_view text, absl::string_view rest,
                  const Position& here, const Position& start,
                  Diagnostics& diagnostics) {
  if (absl::StartsWith(text, "```") || absl::StartsWith(rest, "```")) {
    diagnostics.Error(absl::StartsWith(text, "```") ? start : here,
                      "this is a Markdown code fence; remove the ``` lines");
    return true;
  }
  // Such a space hides a key or an item, which shows a line or two later.
  static const LazyRE2 kHidingSpace = {R"((?m)(?:^ *|:|^ *-)(\x{A0}))"};
  re2::StringPiece space;
  if (!RE2::PartialMatch(re2::StringPiece(text.data(), text.size()),
                         *kHidingSpace, &space)) {
    return false;
  }
  const Position at =
      PositionAfter(text.substr(0, space.data() - text.data()), start);
  if (at.line > here.line) return false;
  diagnostics.Error(at,
                    "YAML does not take a no-break space for a space; replace "
                    "each with an ordinary one");
  return true;
}

// Reports a fault that lies where its construct began, if this is one.
bool ReportUnfinished(const yaml_parser_t& parser, absl::string_view rest,
                      const Position& start, Diagnostics& diagnostics) {
  const absl::string_view problem = parser.problem;
  const Position opening = PositionOf(parser.context_mark, start);
  const Position here = PositionOf(parser.problem_mark, start);
  if (absl::StartsWith(problem, "found unexpected")) {
    if (!absl::StrContains(parser.context, "quoted")) return false;
    diagnostics.Error(opening,
                      "this quote is never closed; add the closing one");
  } else if (problem == "could not find expected ':'") {
    diagnostics.Error(opening,
                      "this is not followed by a colon and a space; write "
                      "'key: value', or start a comment with #");
  } else if (!absl::StartsWith(problem, "did not find expected ','")) {
    return false;
  } else if (absl::StartsWith(rest, "{") || absl::StartsWith(rest, "[")) {
    diagnostics.Error(here,
                      "a bracket or brace cannot be inside an unquoted item; "
                      "put the item in quotes, as in \"--lr={lr}\", or add a "
                      "missing comma");
  } else {
    const bool is_list = absl::StrContains(problem, ']');
    diagnostics.Error(here, "the ", is_list ? "list" : "map",
                      " that opens on line ", opening.line, " needs ',' or '",
                      is_list ? "]" : "}",
                      "' here; add it, or put the whole item in quotes");
  }
  return true;
}

}  // namespace

Position PositionOf(const yaml_mark_t& mark, const Position& start) {
  return {start.origin, static_cast<int>(mark.line) + 1,
          static_cast<int>(mark.column) + 1};
}

void ReportSyntaxError(const yaml_parser_t& parser, absl::string_view text,
                       const Position& start, Diagnostics& diagnostics) {
  if (parser.problem == nullptr) {
    diagnostics.Error(start, "there is no memory to read the file; free some");
    return;
  }
  if (parser.error == YAML_READER_ERROR) {
    diagnostics.Error(
        PositionAfter(text.substr(0, parser.problem_offset), start),
        absl::StrFormat("the character U+%04X is not allowed; remove it",
                        parser.problem_value));
    return;
  }
  const Position here = PositionOf(parser.problem_mark, start);
  const absl::string_view rest = TextFrom(text, parser.problem_mark);
  if (absl::StartsWith(rest, "\t")) {
    diagnostics.Error(here, "YAML does not allow a tab here; use spaces");
    return;
  }
  if (ReportPasted(text, rest, here, start, diagnostics) ||
      ReportUnfinished(parser, rest, start, diagnostics))
    return;
  for (const auto& [problem, cause, mend] : kAdvice) {
    if (!absl::StrContains(parser.problem, problem)) continue;
    diagnostics.Error(here, cause, "; ", mend);
    return;
  }
  diagnostics.Error(here, "this is not valid YAML (", parser.problem,
                    "); if it is text, put it in quotes");
}

}  // namespace kriger::config
