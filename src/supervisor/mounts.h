#ifndef KRIGER_SUPERVISOR_MOUNTS_H_
#define KRIGER_SUPERVISOR_MOUNTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "os/spawn.h"

namespace kriger::supervisor {

// A command that runs `command` with the launch's mounts, through bubblewrap,
// and changes nothing else that it sees. An error says why that cannot work.
absl::StatusOr<os::Command> WithMounts(const internal::Launch& launch,
                                       const os::Command& command);

// Where `path` appears, by the mount that holds it most closely.
std::string MountedPath(const internal::Launch& launch,
                        const std::string& path);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_MOUNTS_H_
