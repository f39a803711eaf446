// The modes of kriger-supervisor that streams.h describes.

#ifndef KRIGER_SUPERVISOR_RELAY_CONTAINER_H_
#define KRIGER_SUPERVISOR_RELAY_CONTAINER_H_

#include <functional>

#include "absl/status/status.h"
#include "supervisor/attempt_folder.h"

namespace kriger::supervisor {

// For --init; it gives the exit code. `supervise` runs in a child, and gives
// that one's.
int RunAsInit(const AttemptFolder& folder, int replica,
              const std::function<int()>& supervise);

// For --carry. The site's root is two folders above `folder`.
absl::Status CarryOverStandardStreams(const AttemptFolder& folder, int replica);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_CONTAINER_H_
