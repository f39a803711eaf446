// What differs between Podman or Docker on one side, and Apptainer on the
// other.

#ifndef KRIGER_EXECUTOR_CONTAINER_RUNTIME_H_
#define KRIGER_EXECUTOR_CONTAINER_RUNTIME_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/container/container.h"
#include "executor/container/options.h"
#include "executor/container/pulls.h"
#include "executor/engine_tools.h"

namespace kriger::executor {

struct ContainerState {
  bool is_running = false;
  int exit_code = 0;
  bool ran_out_of_memory = false;
};

// By name. One that has never been started is left out.
using ContainerStates = std::map<std::string, ContainerState>;

// Thread-safe. UNAVAILABLE means that the engine does not answer.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // None if the image is there.
  virtual absl::StatusOr<std::optional<Pull>> PullFor(
      const internal::Launch& launch, const std::string& image) = 0;
  virtual absl::StatusOr<Abilities> AbilitiesFor(
      const internal::Launch& launch) = 0;
  // Does nothing if it has been started. `gpus` are as nvidia-smi names them.
  virtual absl::Status Start(const Job& job, const Container& container,
                             const Words& gpus) = 0;
  virtual absl::StatusOr<ContainerStates> List(
      const std::vector<JobPtr>& jobs) = 0;
  // The end of what a container that has exited has printed.
  virtual std::string LastWords(const Job& job, const std::string& name) = 0;
  virtual absl::Status Remove(const Job& job) = 0;
};

std::unique_ptr<Runtime> MakeOciRuntime(const ProgramRunner& runner);
std::unique_ptr<Runtime> MakeApptainerRuntime(const ProgramRunner& runner,
                                              const std::string& cache);

// The same for launches whose engine has the same containers and images.
std::string EngineKey(const internal::Launch& launch);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_RUNTIME_H_
