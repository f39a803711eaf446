#ifndef KRIGER_CLI_HTML_REPORT_H_
#define KRIGER_CLI_HTML_REPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/connection.h"

namespace kriger::cli {

// The dashboard's page of a study, with the answers to its calls inside.
absl::StatusOr<std::string> HtmlReport(client::Connection& connection,
                                       const std::string& study_name);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_HTML_REPORT_H_
