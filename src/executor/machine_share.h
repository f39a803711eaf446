#ifndef KRIGER_EXECUTOR_MACHINE_SHARE_H_
#define KRIGER_EXECUTOR_MACHINE_SHARE_H_

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/allocator.h"
#include "executor/gpu_list.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::executor {

// This machine's GPUs, memory and cores, for all the executors that run
// attempts on it. Thread-safe.
class MachineShare {
 public:
  // As in Allocator.
  std::vector<std::string> Warnings(const internal::Launch& launch);

  // Keeps room for the attempt, unless it has some. If there is none:
  // RESOURCE_EXHAUSTED, saying what it waits for.
  absl::Status Reserve(const internal::Launch& launch);

  // Gives the attempt the room that was kept for it, or a better one, and
  // returns `launch` with its GPUs and thread counts in its environment.
  absl::StatusOr<internal::Launch> Place(const internal::Launch& launch);

  // Counts a launch that Place returned before a restart.
  void Hold(const internal::Launch& placed);
  bool IsPlaced(const std::string& attempt_id);
  void Free(const std::string& attempt_id);

  // Those that it could use. For a container they are its submitter's, unless
  // the launch names others.
  std::vector<Gpu> GpusOf(const internal::Launch& launch);

 private:
  std::vector<Gpu> GpusToShare(const internal::Launch& launch);
  absl::StatusOr<internal::Launch> PlaceLocked(const internal::Launch& launch,
                                               std::vector<Gpu> visible);

  GpuList gpu_list_;
  std::mutex mutex_;
  Allocator allocator_{os::ThisMachine()};
  // Those that the allocator holds although they have not been placed.
  std::set<std::string> reserved_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_MACHINE_SHARE_H_
