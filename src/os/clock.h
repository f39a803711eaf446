// Clocks that setting the time does not move.

#ifndef KRIGER_OS_CLOCK_H_
#define KRIGER_OS_CLOCK_H_

#include "absl/time/time.h"

namespace kriger::os {

// The time since some fixed moment. It stands still while the machine sleeps.
absl::Duration Uptime();

// Unlike Uptime, it counts a sleep, as a lease must.
absl::Duration SinceBoot();

// A time-out argument for poll(2): rounded up, and -1 for an infinite wait.
int PollTimeout(absl::Duration wait);

}  // namespace kriger::os

#endif  // KRIGER_OS_CLOCK_H_
