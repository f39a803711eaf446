#include "os/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "os/files.h"

namespace kriger::os {
namespace {

// A word of a file as a number. Absent limits, "max" and -1 all give 0.
int64_t ReadLimit(const std::string& path, size_t index = 0) {
  const std::vector<std::string> words =
      absl::StrSplit(ReadFile(path).value_or(""), ' ');
  int64_t limit = 0;
  if (index >= words.size() || !absl::SimpleAtoi(words[index], &limit)) {
    return 0;
  }
  return std::max<int64_t>(limit, 0);
}

void ApplyGroup(const std::string& folder, Machine& machine) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    if (const int64_t limit = ReadLimit(folder + name); limit > 0) {
      machine.memory_bytes = std::min(machine.memory_bytes, limit);
    }
  }
  const int64_t quota = std::max(ReadLimit(folder + "/cpu.max"),
                                 ReadLimit(folder + "/cpu.cfs_quota_us"));
  const int64_t period = std::max(ReadLimit(folder + "/cpu.max", 1),
                                  ReadLimit(folder + "/cpu.cfs_period_us"));
  if (quota > 0 && period > 0) {
    machine.cores =
        static_cast<int>(std::clamp<int64_t>(quota / period, 1, machine.cores));
  }
}

}  // namespace

Machine LimitByControlGroups(Machine machine, const std::string& membership,
                             const std::string& root) {
  for (const absl::string_view line : absl::StrSplit(membership, '\n')) {
    // ID:CONTROLLERS:PATH, with no controllers in version 2.
    const std::vector<std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    std::string folder = absl::StrCat(root, "/", parts[1]);
    ApplyGroup(folder, machine);
    for (const absl::string_view name :
         absl::StrSplit(parts[2], '/', absl::SkipEmpty())) {
      absl::StrAppend(&folder, "/", name);
      ApplyGroup(folder, machine);
    }
  }
  return machine;
}

Machine ThisMachine() {
  cpu_set_t allowed;
  const Machine hardware{
      .cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                   ? CPU_COUNT(&allowed)
                   : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
      .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
  return LimitByControlGroups(
      hardware, ReadFile("/proc/self/cgroup").value_or(""), "/sys/fs/cgroup");
}

}  // namespace kriger::os
