#include "study/results/sheet.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/encoding.h"
#include "study/results/table.h"

namespace kriger::results {
namespace {

constexpr int kMaxRowsAboveHeader = 30;
constexpr size_t kMaxRows = 100'000;
constexpr size_t kMaxColumns = 4000;
// Blank cells take memory, but next to no room in a file.
constexpr size_t kMaxCells = 4'000'000;

template <typename... Parts>
absl::Status Refuse(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::StatusOr<std::string> TextOf(absl::string_view bytes,
                                   const std::string& name) {
  if (std::ssize(bytes) > kMaxTableBytes) {
    return Refuse(name, ": it is larger than ", kMaxTableBytes >> 20,
                  " MiB; keep only the columns and rows that matter");
  }
  if (absl::StartsWith(bytes, "PK\x03\x04") ||
      absl::StartsWith(bytes, "\xD0\xCF\x11\xE0")) {
    return Refuse(name, ": it is a workbook or an archive; save it as CSV");
  }
  DecodedText decoded = Decode(bytes);
  if (decoded.is_valid) return std::move(decoded.text);
  return Refuse(name, ":", 1 + std::ranges::count(decoded.text, '\n'),
                ": this is not valid ", decoded.encoding,
                "; save the file as CSV in UTF-8");
}

}  // namespace

absl::StatusOr<Sheet> ReadSheet(absl::string_view bytes,
                                const std::string& name,
                                const v1::HyperparameterSpec& spec,
                                const Renames& renames) {
  const absl::StatusOr<std::string> text = TextOf(bytes, name);
  if (!text.ok()) return text.status();
  Sheet sheet;
  std::optional<CsvReader> body;
  // Where no row fits, the widest is the one to name in the error.
  std::pair<size_t, size_t> best_fit;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvReader reader(*text, delimiter);
    for (int skipped = 0; skipped < kMaxRowsAboveHeader; ++skipped) {
      std::optional<CsvRow> row = reader.Next();
      if (!row || row->cells.size() > kMaxColumns) break;
      Columns columns = FindColumns(row->cells, spec, renames);
      const size_t named = columns.params.size() + columns.metrics.size();
      const std::pair fit(named, named == 0 ? row->cells.size() : 0);
      if (fit <= best_fit) continue;
      best_fit = fit;
      sheet = {delimiter, *std::move(row), std::move(columns)};
      body = reader;
    }
  }
  if (!body) {
    return Refuse(name, ": it has no header of up to ", kMaxColumns,
                  " columns; give a row of names, then a row for each trial");
  }
  if (!sheet.columns.status.ok()) {
    return Refuse(name, ":", sheet.header.line, ": ",
                  sheet.columns.status.message());
  }
  size_t cells = 0;
  while (std::optional<CsvRow> row = body->Next()) {
    cells += row->cells.size();
    if (sheet.rows.size() == kMaxRows || cells > kMaxCells) {
      return Refuse(name, ": it has more than ", kMaxRows, " rows or ",
                    kMaxCells, " cells; keep only those that matter");
    }
    // Files that were joined end to end repeat it.
    if (row->cells != sheet.header.cells) sheet.rows.push_back(*std::move(row));
  }
  return sheet;
}

}  // namespace kriger::results
