#include "cli/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cli/text.h"

namespace kriger::cli {
namespace {

constexpr int kGap = 2;
// Holds any rounded number, so that only text is ever cut.
constexpr int kNarrowestCut = 16;

const char* EscapeOf(Style style) {
  switch (style) {
    case Style::kBold:
      return "1";
    case Style::kDim:
      return "2";
    case Style::kGreen:
      return "32";
    case Style::kYellow:
      return "33";
    case Style::kRed:
      return "31";
    case Style::kCyan:
      return "36";
    case Style::kPlain:
      break;
  }
  return "0";
}

// The columns' widths when none exceeds `cap`, with the gaps between them.
int TotalWidth(const std::vector<int>& widths, int cap) {
  return std::accumulate(
      widths.begin(), widths.end(), -kGap, [cap](int total, int width) {
        return width == 0 ? total : total + std::min(width, cap) + kGap;
      });
}

// Narrows `widths` to fit `limit`; a column that is left out gets 0.
void Narrow(const std::vector<Column>& columns, int limit,
            std::vector<int>& widths) {
  for (size_t i = columns.size(); i-- > 0;) {
    if (columns[i].optional && TotalWidth(widths, kNarrowestCut) > limit) {
      widths[i] = 0;
    }
  }
  int cap = std::min(std::ranges::max(widths), std::max(limit, kNarrowestCut));
  while (cap > kNarrowestCut && TotalWidth(widths, cap) > limit) --cap;
  for (int& width : widths) width = std::min(width, cap);
}

Line Align(const std::vector<Column>& columns, const std::vector<int>& widths,
           const Line& cells) {
  Line line;
  // Spaces are written only before text, so that no line ends in them.
  int owed = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (widths[i] == 0) continue;
    std::string text = Fit(cells[i].text, widths[i]);
    const int padding = widths[i] - DisplayWidth(text);
    if (columns[i].align_right) owed += padding;
    if (!text.empty()) {
      line.push_back({std::string(std::exchange(owed, 0), ' ')});
      line.push_back({std::move(text), cells[i].style});
    }
    owed += kGap + (columns[i].align_right ? 0 : padding);
  }
  return line;
}

}  // namespace

std::string Render(const Line& line, const Screen& screen) {
  std::string rendered;
  int room = screen.columns;
  for (const Span& span : line) {
    const std::string whole = Printable(span.text);
    const std::string text = Fit(whole, room);
    if (screen.color && span.style != Style::kPlain && !text.empty()) {
      absl::StrAppend(&rendered, "\x1b[", EscapeOf(span.style), "m", text,
                      "\x1b[0m");
    } else {
      rendered += text;
    }
    if (text != whole) break;
    room -= DisplayWidth(text);
  }
  return rendered;
}

std::string RenderAll(const std::vector<Line>& lines, const Screen& screen) {
  std::string text;
  for (const Line& line : lines)
    absl::StrAppend(&text, Render(line, screen), "\n");
  return text;
}

std::vector<Line> LayOutTable(const std::vector<Column>& columns,
                              std::vector<Line> rows, int width) {
  Line& heading = *rows.emplace(rows.begin());
  for (const Column& column : columns)
    heading.push_back({column.title, Style::kBold});

  std::vector<int> widths(columns.size());
  for (Line& row : rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      row[i].text = Printable(row[i].text);
      widths[i] = std::max(widths[i], DisplayWidth(row[i].text));
    }
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto is_empty = [i](const Line& row) { return row[i].text.empty(); };
    if (columns[i].needs_text &&
        std::all_of(rows.begin() + 1, rows.end(), is_empty)) {
      widths[i] = 0;
    }
  }
  Narrow(columns, width, widths);
  for (Line& row : rows) row = Align(columns, widths, row);
  return rows;
}

}  // namespace kriger::cli
