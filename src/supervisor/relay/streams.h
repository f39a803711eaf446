// The relay over a pair of byte streams, such as those of `kubectl exec -i`.
// The far end is kriger-supervisor in one of three modes. None needs a shell,
// all must run as the same user, and FOLDER is os::kSiteAttempts and the
// attempt's id. They write only under os::kSiteRoot.
//
//   kriger-supervisor --fetch [--replica N] FOLDER
//
// Gets the shipments and then the launch over its standard streams, and exits
// with 0. It may be repeated; once all is there it does nothing. If the site
// cannot take them, the trial's log says why, the chief's journal gets an Exit,
// and it exits with 1.
//
//   kriger-supervisor --init [--replica N] [--host ADDRESS] FOLDER
//
// A container's first process, after --fetch. It runs the supervisor, reaps
// orphans, and stays until the near end has everything. It passes TERM on, and
// then leaves when no --carry has run for 10 seconds since the supervisor's
// end. It exits with the supervisor's code, or 128 + N after signal N.
//
//   kriger-supervisor --carry [--replica N] FOLDER
//
// Runs beside --init, in its container, and relays over its standard streams
// until the near end has everything. It replaces an earlier one. It may be
// killed by the end of --init just as it finishes, so go by ServeDepot's result
// rather than by its exit code.
//
// --fetch and --carry exit with 75 when the streams end or fall silent. Errors
// go to standard error.

#ifndef KRIGER_SUPERVISOR_RELAY_STREAMS_H_
#define KRIGER_SUPERVISOR_RELAY_STREAMS_H_

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "supervisor/relay/depot.h"

namespace kriger::supervisor {

struct Streams {
  // The far end's output and input. They are made non-blocking, and left open.
  int from_peer = -1;
  int to_peer = -1;
  // If given, the work ends once this is readable.
  int cancel = -1;
  // A courier speaks every 5 seconds.
  absl::Duration silence_limit = absl::Seconds(45);
};

// Answers one --fetch or --carry, and passes the depot's nudges on. It blocks,
// and returns OK once the far end has done its work; CANCELLED; or UNAVAILABLE
// if the streams end, fall silent or hold something else. Then start another.
absl::Status ServeDepot(Depot& depot, const Streams& streams);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_STREAMS_H_
