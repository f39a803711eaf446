#ifndef KRIGER_JOB_FINGERPRINT_H_
#define KRIGER_JOB_FINGERPRINT_H_

#include <string>
#include <vector>

#include "kriger/v1/config.pb.h"

namespace kriger::job {

// A short digest of the job's code as it is now: the scripts and programs that
// the command names, and the local Python modules that those import. Data,
// checkpoints and installed packages are left out, so a trial's own output
// never changes it.
std::string CodeFingerprint(const v1::JobSpec& job);

// The files that it covers.
std::vector<std::string> CodePaths(const v1::JobSpec& job);

}  // namespace kriger::job

#endif  // KRIGER_JOB_FINGERPRINT_H_
