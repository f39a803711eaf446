// Parts of Linux that glibc 2.28's headers lack. A kernel may lack them too.

#ifndef KRIGER_OS_KERNEL_H_
#define KRIGER_OS_KERNEL_H_

#include <sys/wait.h>

namespace kriger::os {

// New system calls have the same number on x86-64 and Arm.
inline constexpr int kPidfdOpenCall = 434;
inline constexpr int kCloseRangeCall = 436;

inline constexpr unsigned kCloseRangeOnExec = 4;
inline constexpr auto kWaitForPidfd = static_cast<idtype_t>(3);

}  // namespace kriger::os

#endif  // KRIGER_OS_KERNEL_H_
