#ifndef KRIGER_SUPERVISOR_SUPERVISOR_H_
#define KRIGER_SUPERVISOR_SUPERVISOR_H_

#include <string>

#include "absl/status/status.h"
#include "supervisor/attempt_folder.h"

namespace kriger::supervisor {

// A supervisor's place in a trial whose replicas have one each.
struct Post {
  int replica = 0;
  // How the others reach it. Empty means by the host's name.
  std::string host;
};

// Runs the attempt that this process has claimed, until its Exit is in the
// journal. It takes over the process's children, and the signals that
// Inbox::BlockSignals has blocked. An error means that a replica could not tell
// the chief of its end, so its engine must.
absl::Status Supervise(const AttemptFolder& folder, const Post& post = {});

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_SUPERVISOR_H_
