// Splits delimited text into rows, as RFC 4180 and spreadsheets do.

#ifndef KRIGER_STUDY_RESULTS_CSV_H_
#define KRIGER_STUDY_RESULTS_CSV_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kriger::results {

struct CsvRow {
  // Where it starts, from 1.
  int line = 1;
  // Trimmed, and without the empty ones at the end.
  std::vector<std::string> cells;
  // The text ended within quotes.
  bool is_unclosed = false;

  absl::string_view Cell(size_t column) const {
    return column < cells.size() ? cells[column] : absl::string_view();
  }
};

class CsvReader {
 public:
  // `text` must outlive the reader.
  CsvReader(absl::string_view text, char delimiter)
      : rest_(text), delimiter_(delimiter) {}

  char delimiter() const { return delimiter_; }

  // The next row that is not blank.
  std::optional<CsvRow> Next();

 private:
  std::string TakeCell(CsvRow& row);

  absl::string_view rest_;
  char delimiter_;
  int line_ = 1;
};

}  // namespace kriger::results

#endif  // KRIGER_STUDY_RESULTS_CSV_H_
