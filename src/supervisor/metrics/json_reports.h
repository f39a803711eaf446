// One line of each metric file, read. Both give nothing for a torn line.

#ifndef KRIGER_SUPERVISOR_METRICS_JSON_REPORTS_H_
#define KRIGER_SUPERVISOR_METRICS_JSON_REPORTS_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

std::optional<internal::Report> ParseReportLine(absl::string_view line);

// The step is as written: 0 also stands for none.
std::optional<v1::Measurement> ParseHypertuneLine(absl::string_view line);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_JSON_REPORTS_H_
