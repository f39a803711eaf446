#ifndef KRIGER_OS_MACHINE_H_
#define KRIGER_OS_MACHINE_H_

#include <cstdint>
#include <limits>
#include <string>

namespace kriger::os {

// What this process and its children may use.
struct Machine {
  int cores = 1;
  int64_t memory_bytes = std::numeric_limits<int64_t>::max();
};

// The hardware, less what the CPU affinity and control groups withhold.
Machine ThisMachine();

// Lowers `machine` to the limits of a process's control groups and their
// ancestors. `membership` is its /proc/PID/cgroup; `root` is where they are
// mounted. Both versions are read.
Machine LimitByControlGroups(Machine machine, const std::string& membership,
                             const std::string& root);

}  // namespace kriger::os

#endif  // KRIGER_OS_MACHINE_H_
