#ifndef KRIGER_JOB_PLANNING_ARCHIVE_H_
#define KRIGER_JOB_PLANNING_ARCHIVE_H_

#include <string>

#include "absl/status/status.h"
#include "job/planning/submitter.h"

namespace kriger::job {

// Whether the name is that of a zip or tar file, compressed or not.
bool IsArchiveName(const std::string& path);

// An archive with an entry that would land outside `folder` is refused.
absl::Status Unpack(const Submitter& submitter, const std::string& path,
                    const std::string& folder);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_ARCHIVE_H_
