#ifndef KRIGER_SERVER_CONFIG_FILES_H_
#define KRIGER_SERVER_CONFIG_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/v1/service.pb.h"
#include "os/home.h"
#include "tuner/tuner.h"

namespace kriger::server {

// Leaves the request with a normalized config, read from its file if it has
// one, and gives that config's warnings.
// A job that is not allowed is PERMISSION_DENIED.
absl::StatusOr<std::vector<std::string>> ReadConfig(
    const os::Home& home, bool allows_job, v1::CreateStudyRequest& request);

// Tuner::UpdateStudy, for a request that may hold a file and overrides.
absl::StatusOr<v1::UpdateStudyResponse> UpdateStudy(
    const os::Home& home, tuner::Tuner& tuner,
    const v1::UpdateStudyRequest& request);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_CONFIG_FILES_H_
