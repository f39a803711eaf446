// The relay over a pair of byte streams, such as those of `kubectl exec -i`.
// The far end is kriger-supervisor in two modes, which run in one container as
// one user, and need no shell. FOLDER is os::kSiteAttempts and the attempt's
// id, and they write only under os::kSiteRoot. N may be a sum, such as 3+1.
//
//   kriger-supervisor --init [--replica N] [--host ADDRESS] FOLDER
//
// The container's first process. It waits for the launch, runs the supervisor,
// reaps orphans, and stays until the near end has everything. It passes TERM
// on, and then leaves once the supervisor has ended and no --carry has run for
// 10 seconds. It exits with the supervisor's code, or 128 + N after signal N;
// with 143 on TERM before the launch, and with 1 if that could not be fetched.
//
//   kriger-supervisor --carry [--replica N] FOLDER
//
// Speaks first, on its standard streams. It fetches the shipments and the
// launch unless they are there, and relays until the near end has everything.
// If they cannot be fetched, the trial's log says why, and the chief's journal
// gets an Exit. It replaces an earlier --carry. Go by ServeDepot's result
// rather than by its exit code: the end of --init may kill it just as it
// finishes.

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

// Answers one --carry, and passes the depot's nudges on. It blocks,
// and returns OK once the far end has done its work; CANCELLED; or UNAVAILABLE
// if the streams end, fall silent or hold something else. Then start another.
absl::Status ServeDepot(Depot& depot, const Streams& streams);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_STREAMS_H_
