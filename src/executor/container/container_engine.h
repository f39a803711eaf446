#ifndef KRIGER_EXECUTOR_CONTAINER_CONTAINER_ENGINE_H_
#define KRIGER_EXECUTOR_CONTAINER_CONTAINER_ENGINE_H_

#include <memory>
#include <string>

#include "executor/engine.h"
#include "executor/machine_share.h"

namespace kriger::executor {

// Runs each replica in a container on this machine. `supervisor` is the program
// kriger-supervisor, and `cache` the home's.
std::shared_ptr<Engine> MakeContainerEngine(
    std::string supervisor, std::string cache,
    std::shared_ptr<MachineShare> machine);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_CONTAINER_ENGINE_H_
