#ifndef KRIGER_WORKER_SWEEPER_H_
#define KRIGER_WORKER_SWEEPER_H_

#include <thread>

#include "absl/time/time.h"
#include "executor/executor.h"

namespace kriger::worker {

// Ends the processes that a killed supervisor has left, well within `lease`.
// Their errand may be waiting for a server that gives the trial to another
// machine meanwhile. It sweeps until the thread is destroyed.
std::jthread StartSweeper(executor::Executor& executor, absl::Duration lease);

}  // namespace kriger::worker

#endif  // KRIGER_WORKER_SWEEPER_H_
