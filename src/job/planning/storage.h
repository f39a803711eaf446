// Looks at remote locations, and fetches small things, while a job is planned.

#ifndef KRIGER_JOB_PLANNING_STORAGE_H_
#define KRIGER_JOB_PLANNING_STORAGE_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"

namespace kriger::job {

// Whether a file or a folder is there, and a key that changes with its listing.
absl::StatusOr<internal::JobPlan::Input> InspectRemote(
    const Submitter& submitter, const std::string& location);

// Gives a local path for `uri`, which must exist. A remote one is fetched into
// `folder`, under its own name.
absl::StatusOr<std::string> MakeLocal(const Submitter& submitter,
                                      const std::string& uri,
                                      const std::string& folder);

// The names directly in a remote folder, which need not exist.
absl::StatusOr<std::set<std::string>> ListRemote(const Submitter& submitter,
                                                 const std::string& location);

// Makes an empty file.
absl::Status TouchRemote(const Submitter& submitter,
                         const std::string& location);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_STORAGE_H_
