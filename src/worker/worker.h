// `kriger worker`: runs a server's trials on this machine.

#ifndef KRIGER_WORKER_WORKER_H_
#define KRIGER_WORKER_WORKER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/connection.h"

namespace kriger::worker {

struct Options {
  std::string name;
  std::string pool;
  // By default one for each GPU, or else one.
  std::optional<int64_t> slots;
  // Absolute.
  std::string folder;
  absl::Duration lease;
};

// Works until it is told to end, and says what it does on standard error. It
// takes over SIGTERM and SIGINT, which must be done before any thread starts.
// The first drains, the second gives the trials back, and the third ends it at
// once, with CANCELLED. SIGHUP only drains.
absl::Status Work(const Options& options, client::Connection& connection);

}  // namespace kriger::worker

#endif  // KRIGER_WORKER_WORKER_H_
