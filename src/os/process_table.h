// The machine's processes, as /proc shows them.

#ifndef KRIGER_OS_PROCESS_TABLE_H_
#define KRIGER_OS_PROCESS_TABLE_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "os/files.h"

namespace kriger::os {

// Names one process within one boot, even after its id has been reused.
struct ProcessId {
  pid_t pid = 0;
  // In clock ticks since the boot.
  uint64_t start_time = 0;

  bool operator==(const ProcessId&) const = default;
};

struct ProcessInfo {
  ProcessId id;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  // All its threads have ended, and it only waits to be reaped.
  bool ended = false;
};

std::optional<ProcessInfo> FindProcess(pid_t pid);

bool IsRunning(const ProcessId& id);

std::vector<ProcessInfo> ListProcesses();

// Much cheaper than ListProcesses, but it may miss one while others end.
std::vector<pid_t> ChildrenOf(pid_t pid);

// The running processes of `table` that `is_root` picks or that descend from
// one it picks.
std::vector<ProcessInfo> SelectTrees(
    const std::vector<ProcessInfo>& table,
    const std::function<bool(const ProcessInfo&)>& is_root);

// Whether the process started with this NAME=VALUE entry.
bool HasEnvironmentEntry(pid_t pid, absl::string_view entry);

// A descriptor that becomes readable when the process ends. It is invalid if
// the process is gone, or on kernels before 5.3.
Descriptor OpenProcess(const ProcessId& id);

// Differs between boots, and so between machines.
std::string BootId();

}  // namespace kriger::os

#endif  // KRIGER_OS_PROCESS_TABLE_H_
