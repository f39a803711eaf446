#ifndef KRIGER_EXECUTOR_ENGINE_EXECUTOR_H_
#define KRIGER_EXECUTOR_ENGINE_EXECUTOR_H_

#include <memory>
#include <string>

#include "executor/engine.h"
#include "executor/executor.h"

namespace kriger::executor {

// Runs attempts through `engine`. It keeps them in the absolute `attempts_dir`,
// and takes over those that it finds there. Until it has one, it has no thread.
std::unique_ptr<Executor> MakeEngineExecutor(std::shared_ptr<Engine> engine,
                                             std::string attempts_dir,
                                             Notify notify);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_ENGINE_EXECUTOR_H_
