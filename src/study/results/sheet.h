// A table's rows under the header that fits a study.

#ifndef KRIGER_STUDY_RESULTS_SHEET_H_
#define KRIGER_STUDY_RESULTS_SHEET_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "study/results/columns.h"
#include "study/results/csv.h"

namespace kriger::results {

struct Sheet {
  char delimiter = ',';
  CsvRow header;
  Columns columns;
  std::vector<CsvRow> rows;
};

// The header is the early row, under whichever delimiter, that names most of
// the study. So titles and a "sep=" line above it do no harm. Errors are as in
// ReadTable.
absl::StatusOr<Sheet> ReadSheet(absl::string_view bytes,
                                const std::string& name,
                                const v1::HyperparameterSpec& spec,
                                const Renames& renames);

}  // namespace kriger::results

#endif  // KRIGER_STUDY_RESULTS_SHEET_H_
