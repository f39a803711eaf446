// The trial's side of reporting through files, which docs/metrics.md describes.
// python/kriger/_report_file.py does the same, and shares the files.

#ifndef KRIGER_OS_REPORT_FILE_H_
#define KRIGER_OS_REPORT_FILE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace kriger::os {

inline constexpr char kReportFileVariable[] = "KRIGER_REPORT_FILE";
// Set where the server answers the reports of one metric through a file.
inline constexpr char kAnswerFileVariable[] = "KRIGER_REPORT_ANSWER_FILE";
inline constexpr char kAnswerMetricVariable[] = "KRIGER_REPORT_ANSWER_METRIC";

struct FiledReport {
  std::string request_id;
  std::optional<int64_t> step;
  std::map<std::string, double> metrics;
};

// Appends `report` to the report file at `path`, and returns whether the trial
// should stop. It waits for the answer if one is due, for three seconds at most
// and for about 3% of the trial's time.
absl::StatusOr<bool> FileReport(const std::string& path,
                                const FiledReport& report);

}  // namespace kriger::os

#endif  // KRIGER_OS_REPORT_FILE_H_
