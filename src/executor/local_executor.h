#ifndef KRIGER_EXECUTOR_LOCAL_EXECUTOR_H_
#define KRIGER_EXECUTOR_LOCAL_EXECUTOR_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "executor/executor.h"
#include "executor/machine_share.h"
#include "os/environment.h"

namespace kriger::executor {

struct LocalOptions {
  // Holds a private folder for each attempt.
  std::string attempts_dir;
  // The kriger-supervisor program.
  std::string supervisor_path;
  Notify notify;
  // The supervisors', for the launches that extend it.
  os::Environment environment;
  // For sharing the machine with other executors.
  std::shared_ptr<MachineShare> machine;
};

// Runs attempts on this machine, sharing its GPUs, memory and cores among them.
// It takes over the attempts that it finds in `attempts_dir`.
absl::StatusOr<std::unique_ptr<Executor>> MakeLocalExecutor(
    LocalOptions options);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_LOCAL_EXECUTOR_H_
