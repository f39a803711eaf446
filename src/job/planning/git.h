#ifndef KRIGER_JOB_PLANNING_GIT_H_
#define KRIGER_JOB_PLANNING_GIT_H_

#include <string>

#include "absl/status/statusor.h"
#include "job/planning/submitter.h"

namespace kriger::job {

// Checks a branch, tag or commit out into a new folder, with its submodules,
// and gives the commit's id. An empty `ref` means the repository's HEAD.
absl::StatusOr<std::string> CheckOut(const Submitter& submitter,
                                     const std::string& url,
                                     const std::string& ref,
                                     const std::string& folder);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_GIT_H_
