#include "executor/container/container.h"

#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "executor/engine_tools.h"

namespace kriger::executor {
namespace {

using internal::Launch;

bool IsSpread(const Launch& launch) {
  return launch.spread() != Launch::TOGETHER && launch.replicas_size() > 1;
}

const std::string& ImageOfReplica(const Launch& launch, int replica) {
  return IsSpread(launch) && !launch.replicas(replica).image().empty()
             ? launch.replicas(replica).image()
             : launch.image();
}

}  // namespace

bool UsesApptainer(const v1::ExecutorSpec& spec) {
  return spec.engine() == "apptainer" || spec.engine() == "singularity";
}

int SupervisorCount(const Launch& launch) {
  return IsSpread(launch) ? launch.replicas_size() : 1;
}

const v1::Resources& ResourcesOf(const Launch& launch, int replica) {
  return IsSpread(launch) ? launch.replicas(replica).resources()
                          : launch.resources();
}

std::set<std::string> ImagesOf(const Launch& launch) {
  std::set<std::string> images;
  for (int replica = 0; replica < SupervisorCount(launch); ++replica) {
    images.insert(ImageOfReplica(launch, replica));
  }
  return images;
}

std::string ContainerName(const Launch& launch, int replica) {
  return replica == 0 ? JobName(launch)
                      : absl::StrCat(JobName(launch), "-", replica);
}

Words SupervisorCommand(const Job& job, int replica,
                        const std::string& supervisor) {
  if (!IsSpread(job.launch)) return {supervisor, job.folder.path()};
  return {supervisor, "--replica", absl::StrCat(replica), job.folder.path()};
}

void IntroduceUser(Launch& launch) {
  const v1::ExecutorSpec& spec = launch.placement().executor();
  // Root keeps the image's home, which may hold packages or weights.
  if (!UsesApptainer(spec) && (spec.engine() == "podman" || geteuid() == 0)) {
    return;
  }
  os::Environment host = os::ParseEnvironment(launch.placement().environment());
  const std::string name = host["USER"].empty() ? "user" : host["USER"];
  const os::Environment own = os::ParseEnvironment(launch.environment());
  for (const auto& [variable, value] : os::Environment{
           {"HOME", kContainerHome}, {"USER", name}, {"LOGNAME", name}}) {
    if (own.contains(variable)) continue;
    launch.add_environment(absl::StrCat(variable, "=", value));
  }
}

absl::StatusOr<Container> PrepareContainer(const Job& job, int replica,
                                           const std::string& supervisor) {
  const auto& options = job.spec().engine_options();
  Container container{.name = ContainerName(job.launch, replica),
                      .attempt_id = job.id(),
                      .image = ImageOfReplica(job.launch, replica),
                      .command = SupervisorCommand(job, replica, supervisor),
                      .grace_period = ToDuration(job.launch.grace_period()),
                      .options = {options.begin(), options.end()}};
  ASSIGN_OR_RETURN(container.mounts, PrepareMounts(job, replica, supervisor));
  const v1::Resources& resources = ResourcesOf(job.launch, replica);
  if (resources.machine_type().empty()) {
    container.cpus = resources.cpus();
    container.memory_bytes = resources.memory_bytes();
  }
  return container;
}

}  // namespace kriger::executor
