// What one replica's container is, whatever the engine.

#ifndef KRIGER_EXECUTOR_CONTAINER_CONTAINER_H_
#define KRIGER_EXECUTOR_CONTAINER_CONTAINER_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "executor/container/mounts.h"
#include "executor/engine.h"

namespace kriger::executor {

using Words = std::vector<std::string>;

struct Container {
  std::string name;
  std::string attempt_id;
  // As the user has written it.
  std::string image;
  // The supervisor and its arguments.
  Words command;
  std::vector<Mount> mounts;
  // 0 for no limit.
  double cpus = 0;
  int64_t memory_bytes = 0;
  absl::Duration grace_period;
  // The user's, for the engine.
  Words options;
};

bool UsesApptainer(const v1::ExecutorSpec& spec);

int SupervisorCount(const internal::Launch& launch);
const v1::Resources& ResourcesOf(const internal::Launch& launch, int replica);
std::set<std::string> ImagesOf(const internal::Launch& launch);
std::string ContainerName(const internal::Launch& launch, int replica);

// What runs a replica, with the program `supervisor`.
Words SupervisorCommand(const Job& job, int replica,
                        const std::string& supervisor);

// Where the launch would run as a user whom its image does not know, gives it a
// name and a writable HOME.
void IntroduceUser(internal::Launch& launch);

// Also makes the folders that it mounts.
absl::StatusOr<Container> PrepareContainer(const Job& job, int replica,
                                           const std::string& supervisor);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_CONTAINER_H_
