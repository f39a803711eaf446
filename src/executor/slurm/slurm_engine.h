#ifndef KRIGER_EXECUTOR_SLURM_SLURM_ENGINE_H_
#define KRIGER_EXECUTOR_SLURM_SLURM_ENGINE_H_

#include <memory>
#include <string>

#include "executor/engine.h"

namespace kriger::executor {

// Runs each attempt as a batch job, on nodes that share the home. `supervisor`
// is the program kriger-supervisor, and `cache` the home's.
std::shared_ptr<Engine> MakeSlurmEngine(std::string supervisor,
                                        std::string cache);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_SLURM_SLURM_ENGINE_H_
