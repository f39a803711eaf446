#ifndef KRIGER_SERVER_CONFIG_FILES_H_
#define KRIGER_SERVER_CONFIG_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/v1/service.pb.h"

namespace kriger::server {

// Replaces the request's config file, if it has one, by the config in it, and
// gives the file's warnings.
absl::StatusOr<std::vector<std::string>> ReadConfigFile(
    v1::CreateStudyRequest& request);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_CONFIG_FILES_H_
