// Requests that both the command line and the C++ client make.

#ifndef KRIGER_CLIENT_REQUESTS_H_
#define KRIGER_CLIENT_REQUESTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/text.h"
#include "client/connection.h"
#include "kriger/v1/service.pb.h"
#include "kriger/value.h"

namespace kriger::client {

// "studies/ID", from that or from ID.
absl::StatusOr<std::string> CheckedStudyName(absl::string_view id);

// This process's folder and environment.
absl::StatusOr<v1::Submitter> CurrentSubmitter();

// Gives a Measurement or a ReportMetricRequest its values.
template <typename Proto>
void SetMeasurement(const Metrics& metrics, std::optional<int64_t> step,
                    Proto& proto) {
  if (step) proto.set_step(*step);
  for (const auto& [name, value] : metrics) {
    (*proto.mutable_metrics())[ToUtf8(name)] = value;
  }
}

// Every page. A study needs all of `labels`, in which an empty value means any.
absl::StatusOr<std::vector<v1::Study>> ListStudies(
    Connection& connection,
    const std::map<std::string, std::string>& labels = {});
absl::StatusOr<std::vector<v1::Trial>> ListTrials(Connection& connection,
                                                  const std::string& study);

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_REQUESTS_H_
