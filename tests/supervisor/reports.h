// Shows reports in a form that is easy to compare.

#ifndef KRIGER_TESTS_SUPERVISOR_REPORTS_H_
#define KRIGER_TESTS_SUPERVISOR_REPORTS_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::test {

// One metric's reports as "STEP:VALUE STEP:VALUE", with "-" for no step.
inline std::string CurveOf(const std::vector<internal::Report>& reports,
                           const std::string& metric) {
  std::string curve;
  for (const internal::Report& report : reports) {
    const v1::Measurement& measurement = report.measurement();
    if (!measurement.metrics().contains(metric)) continue;
    absl::StrAppend(
        &curve, curve.empty() ? "" : " ",
        measurement.has_step() ? absl::StrCat(measurement.step()) : "-", ":",
        FormatNumber(measurement.metrics().at(metric)));
  }
  return curve;
}

}  // namespace kriger::test

#endif  // KRIGER_TESTS_SUPERVISOR_REPORTS_H_
