#ifndef KRIGER_EXECUTOR_ALLOCATOR_H_
#define KRIGER_EXECUTOR_ALLOCATOR_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/gpu_list.h"
#include "kriger/internal/attempt.pb.h"
#include "os/machine.h"

namespace kriger::executor {

// Shares one machine's GPUs, memory and cores among attempts. `visible` is
// always the GPUs of the launch's environment. Not thread-safe.
class Allocator {
 public:
  explicit Allocator(os::Machine machine) : machine_(machine) {}

  // If not, `visible` may be left empty.
  static bool NeedsGpuList(const internal::Launch& launch);

  // At most one, which names all that the machine lacks.
  std::vector<std::string> Warnings(const internal::Launch& launch,
                                    const std::vector<Gpu>& visible) const;

  // `launch` with its GPUs and thread counts in its environment, or
  // RESOURCE_EXHAUSTED with what it must wait for.
  absl::StatusOr<internal::Launch> Place(const internal::Launch& launch,
                                         std::vector<Gpu> visible) const;

  // Counts a launch that Place returned, also one from before a restart.
  void Hold(const internal::Launch& placed, const std::vector<Gpu>& visible);
  bool Holds(const std::string& attempt_id) const;
  void Free(const std::string& attempt_id);

 private:
  struct Holding {
    std::vector<std::string> gpu_keys;
    // Of each GPU; 0 for a trial that was only spread onto it.
    double gpu_share = 0;
    int64_t memory_bytes = 0;
  };
  struct Load {
    double reserved = 0;
    // What is reserved, plus 1 for each trial without a reservation.
    double total = 0;
  };

  Load LoadOf(const Gpu& gpu) const;
  int64_t MemoryOf(const internal::Launch& launch) const;
  absl::Status CheckMemory(const internal::Launch& launch) const;
  absl::Status ChooseGpus(const internal::Launch& launch,
                          std::vector<Gpu> visible,
                          os::Environment& environment) const;
  double CoresOf(const internal::Launch& launch) const;

  os::Machine machine_;
  std::map<std::string, Holding> holdings_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_ALLOCATOR_H_
