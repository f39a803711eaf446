// What the server and a worker agree on beside workers.proto.

#ifndef KRIGER_EXECUTOR_WORKER_TERMS_H_
#define KRIGER_EXECUTOR_WORKER_TERMS_H_

#include <algorithm>

#include "absl/time/time.h"

namespace kriger::executor {

inline constexpr absl::Duration kShortestLease = absl::Seconds(2);
inline constexpr absl::Duration kLongestLease = absl::Hours(24 * 7);
inline constexpr int kMostSlots = 4096;

// The longest that a check-in waits for news.
inline absl::Duration HoldTime(absl::Duration lease) {
  return std::min(lease / 6, absl::Seconds(10));
}

// An answer renews a worker's lease only if it comes within this long of the
// question. The server waits that much longer than the lease, so the worker's
// always ends first.
inline absl::Duration RenewalLimit(absl::Duration lease) {
  return HoldTime(lease) + lease / 6;
}

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_WORKER_TERMS_H_
