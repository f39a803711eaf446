// Numbers, truth values and durations as spreadsheets write them.

#ifndef KRIGER_STUDY_RESULTS_CELLS_H_
#define KRIGER_STUDY_RESULTS_CELLS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kriger::results {

// Which decimal mark some cells use. In 1,234 and 1.234 the mark may be either
// kind, so only other cells can tell.
class DecimalMark {
 public:
  void Learn(absl::string_view cell);
  // Nothing if the cells have shown neither, or both.
  std::optional<char> Get() const;

 private:
  bool has_point_ = false;
  bool has_comma_ = false;
};

// Whether the cell says that there is no value: empty, #N/A, None and the like.
bool IsBlank(absl::string_view cell);

// Takes groups of thousands, a percent sign, and NaN for a spreadsheet's
// errors. `mark` decides where the cell itself does not. INVALID_ARGUMENT says
// what the cell is, as in "is not a number".
absl::StatusOr<double> ReadNumber(absl::string_view cell,
                                  std::optional<char> mark);

// Also in the languages that spreadsheets translate TRUE and FALSE into.
std::optional<bool> ReadTruth(absl::string_view cell);

// Seconds, or a time such as 1:02:03.5 or "2 days 01:02:03".
std::optional<double> ReadSeconds(absl::string_view cell,
                                  std::optional<char> mark);

}  // namespace kriger::results

#endif  // KRIGER_STUDY_RESULTS_CELLS_H_
