#ifndef KRIGER_DASHBOARD_PAGE_H_
#define KRIGER_DASHBOARD_PAGE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kriger::dashboard {

// One HTML file, which gets its data from the JSON API beside it.
absl::string_view Page();

// The same page with its data inside: `json` is a Report of web/api/report.ts.
std::string ReportPage(absl::string_view json);

}  // namespace kriger::dashboard

#endif  // KRIGER_DASHBOARD_PAGE_H_
