// Tells a launch's processes, in their environment, what is theirs to use.

#ifndef KRIGER_EXECUTOR_SHARES_H_
#define KRIGER_EXECUTOR_SHARES_H_

#include "kriger/internal/attempt.pb.h"

namespace kriger::executor {

// Deals the GPUs in the launch's environment out to its replicas, starting
// again from the first when there are too few.
void ShareGpus(internal::Launch& launch);

// Sets the thread counts of numerical libraries, for `cores` in all.
void ShareCores(double cores, internal::Launch& launch);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_SHARES_H_
