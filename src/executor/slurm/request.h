// What a trial asks of Slurm.

#ifndef KRIGER_EXECUTOR_SLURM_REQUEST_H_
#define KRIGER_EXECUTOR_SLURM_REQUEST_H_

#include <cstdint>
#include <string>
#include <vector>

#include "executor/container/container.h"
#include "os/spawn.h"

namespace kriger::executor {

// Replicas that are the tasks of one step, and what each of them gets. Those
// with another count of GPUs are another part of a heterogeneous job.
struct Component {
  std::vector<int> replicas;
  // 0 leaves it to Slurm.
  int64_t cpus = 0;
  int64_t megabytes = 0;
  int64_t gpus = 0;
};

// A machine type's cores and memory are asked for only if some node has them.
enum class Nominal { kAskedFor, kLeftOut };

bool HasNominalResources(const internal::Launch& launch);

// The chief's comes first.
std::vector<Component> ComponentsOf(const internal::Launch& launch,
                                    Nominal nominal);

// All of sbatch's arguments but the script. The job writes to `output`.
Words SbatchOptions(const internal::Launch& launch, Nominal nominal,
                    const std::string& output);

// One of Slurm's programs, with those of the submitter's variables that it
// needs. Slurm keeps sbatch's environment, so that has no secret.
os::Command SlurmCommand(const internal::Launch& launch, Words arguments);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_SLURM_REQUEST_H_
