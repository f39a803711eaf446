#ifndef KRIGER_SUPERVISOR_RELAY_TRIAL_SCAN_H_
#define KRIGER_SUPERVISOR_RELAY_TRIAL_SCAN_H_

#include <map>
#include <string>

#include "kriger/internal/relay.pb.h"
#include "supervisor/relay/file_entries.h"

namespace kriger::supervisor {

struct TrialFile {
  internal::FileEntry entry;
  // Where it is now.
  std::string source;
};

// Paths are relative to the trial's folder.
struct TrialScan {
  std::map<std::string, TrialFile> files;
  WalkErrors errors;
};

// The trial's folder as it would be if the attempt ended now: with the trial's
// work in its workspace under the kept folder, and without what the supervisor
// has put there for the time being. Links within it are made relative.
TrialScan ScanTrial(const internal::Launch& launch);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_TRIAL_SCAN_H_
