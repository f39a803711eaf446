// Starting a server, in this process or in the background.

#ifndef KRIGER_CLI_DAEMON_H_
#define KRIGER_CLI_DAEMON_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/server.h"

namespace kriger::cli {

// How long another server may take to start or to end, and how often to look.
inline constexpr absl::Duration kTransitionTime = absl::Minutes(1);
inline constexpr absl::Duration kTransitionPoll = absl::Milliseconds(10);

// Serves, unless another server answers: that is ALREADY_EXISTS. One that holds
// the lock without answering is starting or ending, so it is waited for.
absl::Status ServeOrYield(const server::Options& options);

// Returns the new server's TCP address, or "", once it answers.
absl::StatusOr<std::string> StartInBackground(const server::Options& options);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_DAEMON_H_
