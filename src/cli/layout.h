// Styled lines and tables that fit a window.

#ifndef KRIGER_CLI_LAYOUT_H_
#define KRIGER_CLI_LAYOUT_H_

#include <limits>
#include <string>
#include <vector>

namespace kriger::cli {

// The defaults describe a pipe.
struct Screen {
  bool operator==(const Screen&) const = default;

  int columns = std::numeric_limits<int>::max();
  int rows = std::numeric_limits<int>::max();
  bool color = false;
  bool unicode = false;
};

enum class Style { kPlain, kBold, kDim, kGreen, kYellow, kRed, kCyan };

// Any text: it is made printable when it is laid out.
struct Span {
  std::string text;
  Style style = Style::kPlain;
};

using Line = std::vector<Span>;

// `line` cut to the screen's width, without a line end.
std::string Render(const Line& line, const Screen& screen);

// Each of `lines` with its line end.
std::string RenderAll(const std::vector<Line>& lines, const Screen& screen);

struct Column {
  std::string title;
  bool align_right = false;
  // Whether it may be left out of a narrow window.
  bool optional = false;
  // Whether it is left out when no row has text for it.
  bool needs_text = false;
};

// A heading and `rows`, each with a span for every column, within `width`. Long
// cells are cut first, then optional columns left out, from the right.
std::vector<Line> LayOutTable(const std::vector<Column>& columns,
                              std::vector<Line> rows, int width);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_LAYOUT_H_
