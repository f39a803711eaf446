// What a study's trials show about its parameters, for people and programs.

#ifndef KRIGER_CLI_FINDINGS_H_
#define KRIGER_CLI_FINDINGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/connection.h"
#include "kriger/v1/insight.pb.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// One for `metric` or, if that is empty, for each objective.
absl::StatusOr<std::vector<v1::Explanation>> ExplainMetrics(
    client::Connection& connection, const v1::Study& study,
    const std::string& metric, const client::CallOptions& options = {});

// The main findings, to follow a study's summary. Empty if there are none, or
// if the server does not give them promptly.
std::string MainFindings(client::Connection& connection,
                         const v1::Study& study);

// All that is known of each metric. Empty for a study with no search space.
std::string FindingsText(const v1::Study& study,
                         const std::vector<v1::Explanation>& explanations);

// An object, or an array of them if there are several; and a line end.
std::string FindingsJson(const std::vector<v1::Explanation>& explanations);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_FINDINGS_H_
