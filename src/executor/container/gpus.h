// Which GPUs a container gets, and how they are numbered in it.

#ifndef KRIGER_EXECUTOR_CONTAINER_GPUS_H_
#define KRIGER_EXECUTOR_CONTAINER_GPUS_H_

#include <vector>

#include "executor/container/container.h"
#include "executor/gpu_list.h"

namespace kriger::executor {

// Podman and Docker need NVIDIA's container toolkit.
bool CanPassGpus(const internal::Launch& launch);

// Records in the placement that the launch's containers get `gpus`, and names
// them in its environment as they appear there.
void GiveGpus(const std::vector<Gpu>& gpus, internal::Launch& launch);

// What GiveGpus has recorded.
Words GivenGpus(const internal::Launch& launch);

// The launch with this machine's names for its GPUs.
internal::Launch WithHostGpus(internal::Launch launch);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_GPUS_H_
