// A trial's private copy of the source. Beside its folder lie
//
//   FOLDER.part    a copy that is being made; none of it is the trial's
//   FOLDER.copied  the snapshot's path, and how each file was when it was
//   copied
//
// so that a crash at any point leaves enough to tell the trial's files from the
// source, even once the job has another snapshot.

#ifndef KRIGER_SUPERVISOR_WORKSPACE_H_
#define KRIGER_SUPERVISOR_WORKSPACE_H_

#include <sys/stat.h>

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

// Copies the snapshot, except where the launch has links, and moves the kept
// files over it. What a lost attempt has left counts among those.
absl::Status OpenWorkspace(const internal::Launch& launch);

// Moves what the trial wrote or changed to the kept folder, and removes the
// rest. After an error, each of its files is in one of the two places.
absl::Status CloseWorkspace(const internal::Workspace& workspace);

// Tells whether CloseWorkspace would keep what is now at a path, which is
// relative to the workspace's folder. Null unless the workspace is open.
std::function<bool(const std::string& path, const struct stat& info)>
TestForTrialsWork(const internal::Workspace& workspace);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_WORKSPACE_H_
