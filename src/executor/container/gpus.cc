#include "executor/container/gpus.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "os/files.h"
#include "os/folder.h"

namespace kriger::executor {
namespace {

using internal::Launch;
using Entries = google::protobuf::RepeatedPtrField<std::string>;

Words GpusIn(const Entries& entries) {
  return absl::StrSplit(os::ParseEnvironment(entries)[kVisibleDevices], ',',
                        absl::SkipEmpty());
}

void SetGpus(const Words& names, Entries& entries) {
  os::Environment environment = os::ParseEnvironment(entries);
  environment[kVisibleDevices] = absl::StrJoin(names, ",");
  const Words all = os::EnvironmentEntries(environment);
  entries.Assign(all.begin(), all.end());
}

// A container that has only `gpus` counts them from 0.
void Renumber(const std::vector<Gpu>& gpus, Entries& entries) {
  Words numbers;
  for (const std::string& name : GpusIn(entries)) {
    const auto found = std::ranges::find(gpus, name, &Gpu::name);
    if (found != gpus.end()) {
      numbers.push_back(absl::StrCat(found - gpus.begin()));
    }
  }
  if (!numbers.empty()) SetGpus(numbers, entries);
}

bool HasDeviceSpec() {
  for (const std::string folder : {"/etc/cdi/", "/var/run/cdi/"}) {
    for (const std::string& name : os::ListFolder(folder)) {
      if (absl::StrContains(os::ReadFile(folder + name).value_or(""),
                            "nvidia.com/gpu")) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool CanPassGpus(const Launch& launch) {
  const internal::Placement& placement = launch.placement();
  if (UsesApptainer(placement.executor())) return true;
  if (placement.executor().engine() == "podman") return HasDeviceSpec();
  return os::FindProgram("nvidia-container-runtime-hook",
                         os::ParseEnvironment(placement.environment()), "/")
      .has_value();
}

void GiveGpus(const std::vector<Gpu>& gpus, Launch& launch) {
  Words names;
  Words keys;
  for (const Gpu& gpu : gpus) {
    names.push_back(gpu.name);
    keys.push_back(gpu.key);
  }
  SetGpus(keys, *launch.mutable_placement()->mutable_environment());
  if (gpus.empty()) return;
  SetGpus(names, *launch.mutable_environment());
  // Apptainer shows all of the machine's.
  if (UsesApptainer(launch.placement().executor())) return;
  Renumber(gpus, *launch.mutable_environment());
  for (internal::Replica& replica : *launch.mutable_replicas()) {
    Renumber(gpus, *replica.mutable_environment());
  }
}

Words GivenGpus(const Launch& launch) {
  return GpusIn(launch.placement().environment());
}

Launch WithHostGpus(Launch launch) {
  SetGpus(GivenGpus(launch), *launch.mutable_environment());
  return launch;
}

}  // namespace kriger::executor
