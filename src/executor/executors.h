#ifndef KRIGER_EXECUTOR_EXECUTORS_H_
#define KRIGER_EXECUTOR_EXECUTORS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "executor/engine.h"
#include "executor/executor.h"
#include "os/home.h"

namespace kriger::executor {

struct ExecutorsOptions {
  os::Home home;
  // The kriger-supervisor program.
  std::string supervisor_path;
  Notify notify;
  // The engine "worker", which the server's handlers reach too.
  std::shared_ptr<Engine> workers;
};

// All executors as one, which gives each launch to the type that it names.
absl::StatusOr<std::unique_ptr<Executor>> MakeExecutors(
    const ExecutorsOptions& options);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_EXECUTORS_H_
