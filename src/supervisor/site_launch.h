// What a launch leaves to the place where it runs: see
// Launch.extends_environment.

#ifndef KRIGER_SUPERVISOR_SITE_LAUNCH_H_
#define KRIGER_SUPERVISOR_SITE_LAUNCH_H_

#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"

namespace kriger::supervisor {

// Makes the launch's paths absolute, starting from this process's folder.
absl::Status ResolvePaths(internal::Launch& launch);

// What a trial gets of this process's environment. In an image that does not
// know our user id, it has a user's name and the folder `spare_home` too.
os::Environment InheritedEnvironment(const internal::Launch& launch,
                                     const std::string& spare_home);

// `below` with the variables of `above`, where {kriger.inherited} stands for
// the value that is covered.
os::Environment LayOver(os::Environment below, const os::Environment& above);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_SITE_LAUNCH_H_
