#include "study/results/csv.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace kriger::results {
namespace {

constexpr absl::string_view kNoBreakSpace = "\u00A0";

std::string Trimmed(absl::string_view text) {
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) ||
           absl::ConsumeSuffix(&text, kNoBreakSpace));
  return std::string(text);
}

bool ConsumeLineEnd(absl::string_view& text) {
  const bool has_return = absl::ConsumePrefix(&text, "\r");
  return absl::ConsumePrefix(&text, "\n") || has_return;
}

}  // namespace

std::string CsvReader::TakeCell(CsvRow& row) {
  std::string cell;
  while (absl::ConsumePrefix(&rest_, " ")) continue;
  for (bool is_quoted = absl::ConsumePrefix(&rest_, "\""); is_quoted;) {
    if (rest_.empty()) {
      row.is_unclosed = true;
      break;
    }
    if (ConsumeLineEnd(rest_)) {
      ++line_;
      cell += '\n';
    } else if (absl::ConsumePrefix(&rest_, "\"\"")) {
      cell += '"';
    } else if (absl::ConsumePrefix(&rest_, "\"")) {
      is_quoted = false;
    } else {
      cell += rest_.front();
      rest_.remove_prefix(1);
    }
  }
  const char* end = std::ranges::find_if(rest_, [this](char c) {
    return c == delimiter_ || c == '\r' || c == '\n';
  });
  cell.append(rest_.begin(), end);
  rest_.remove_prefix(end - rest_.begin());
  return Trimmed(cell);
}

std::optional<CsvRow> CsvReader::Next() {
  while (!rest_.empty()) {
    CsvRow row{.line = line_};
    size_t blanks = 0;
    do {
      std::string cell = TakeCell(row);
      if (cell.empty()) {
        ++blanks;
        continue;
      }
      row.cells.resize(row.cells.size() + std::exchange(blanks, 0));
      row.cells.push_back(std::move(cell));
    } while (absl::ConsumePrefix(&rest_, absl::string_view(&delimiter_, 1)));
    if (ConsumeLineEnd(rest_)) ++line_;
    if (!row.cells.empty()) return row;
  }
  return std::nullopt;
}

}  // namespace kriger::results
