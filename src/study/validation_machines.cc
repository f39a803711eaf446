// Checks what a trial runs on: its resources and its replicas.

#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "base/numbers.h"
#include "study/machines.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Pool = v1::WorkerPool;

constexpr int kMaxDevices = 65536;
constexpr int kMaxReplicas = 1000;

void CheckDevices(double count, const Place& place) {
  if (count >= 0 && count <= kMaxDevices) return;
  place.Error(place.key(), " cannot be ", FormatNumber(count),
              "; give a number from 0 to ", kMaxDevices);
}

void FillOpen(const v1::Resources& machine, v1::Resources& resources) {
  if (resources.cpus() == 0) resources.set_cpus(machine.cpus());
  if (resources.memory_bytes() == 0) {
    resources.set_memory_bytes(machine.memory_bytes());
  }
  if (!resources.has_gpus() && machine.has_gpus()) {
    resources.set_gpus(machine.gpus());
  }
}

void ReportTpu(const std::string& type, bool runs, const Place& place) {
  const std::string cause =
      absl::StrCat("machineType ", Quoted(type), " asks for a TPU, which is ",
                   "not supported");
  if (runs) {
    place.Error(cause, "; name a machine with CPUs or GPUs");
  } else {
    place.Warn(cause, "; to run a command, name a machine with CPUs or GPUs");
  }
}

void ApplyMachineType(v1::Resources& resources, const Machines& machines,
                      bool runs, const Place& place) {
  const std::string& type = resources.machine_type();
  if (IsTpu(type)) return ReportTpu(type, runs, place);
  // The server does not know the user's types, but sees what they filled in.
  bool is_known = resources.cpus() != 0 || resources.memory_bytes() != 0;
  for (const auto& [name, machine] : machines) {
    if (!absl::EqualsIgnoreCase(name, type)) continue;
    FillOpen(machine, resources);
    is_known = true;
  }
  if (const std::optional<v1::Resources> machine = BuiltInMachine(type)) {
    FillOpen(*machine, resources);
  } else if (!is_known) {
    place.Warn("machineType ", Quoted(type),
               " is not known, so it sets no cores or memory; to describe it, "
               "add `machines: {",
               Quoted(type),
               ": {cpus: 4, memory: 16Gi, gpus: 1}}` to your settings.yaml");
  }
}

template <typename Holder>
void CheckMachine(Holder& holder, const Machines& machines, bool runs,
                  const Place& place) {
  v1::Resources& resources = *holder.mutable_resources();
  if (!resources.machine_type().empty()) {
    ApplyMachineType(resources, machines, runs, place.Key("machineType"));
  }
  CheckResources(resources, place);
  if (resources.ByteSizeLong() == 0) holder.clear_resources();
}

void CheckReplicaCount(int64_t count, const Place& place) {
  CheckCount(count, 1, place);
  if (count <= kMaxReplicas) return;
  place.Error(place.key(), " cannot be ", count, "; start at most ",
              kMaxReplicas, " processes");
}

void CheckPool(Pool& pool, std::set<Pool::Role>& roles, const Place& place) {
  if (pool.role() == Pool::ROLE_UNSPECIFIED) pool.set_role(Pool::WORKER);
  if (!roles.insert(pool.role()).second) {
    place.Key("role").Error("there are two pools with the role ",
                            Pool::Role_Name(pool.role()),
                            "; join them, or give one another role");
  }
  CheckReplicaCount(pool.count(), place.Key("count"));
  CheckCommand(pool.command(), pool.shell_command(), place.Key("command"));
  for (const std::string& name : SortedKeys(pool.env())) {
    CheckVariableName(name, place.Key("env").Key(name));
  }
}

}  // namespace

void CheckResources(const v1::Resources& resources, const Place& place) {
  CheckDevices(resources.cpus(), place.Key("cpus"));
  CheckDevices(resources.gpus(), place.Key("gpus"));
  if (resources.gpus() > 1 && !IsWhole(resources.gpus())) {
    place.Key("gpus").Error(
        "gpus cannot be ", FormatNumber(resources.gpus()),
        "; give a whole number, or a fraction below 1 to share a GPU");
  }
  if (resources.memory_bytes() < 0) {
    place.Key("memory").Error("memory is negative; give a size such as 16Gi");
  }
}

void CheckMachines(v1::JobSpec& job, const Machines& machines, bool runs,
                   const Place& place) {
  CheckMachine(job, machines, runs, place.Key("resources"));
  if (job.has_replicas()) {
    CheckReplicaCount(job.replicas(), place.Key("replicas"));
    if (!job.worker_pools().empty()) {
      place.Key("replicas")
          .Error("the job has both replicas and workerPools; keep one");
    }
  }
  std::set<Pool::Role> roles;
  for (int index = 0; index < job.worker_pools_size(); ++index) {
    Pool& pool = *job.mutable_worker_pools(index);
    const Place item = place.Key("workerPools").Item(index);
    CheckPool(pool, roles, item);
    CheckMachine(pool, machines, runs, item.Key("resources"));
  }
  CheckChoice(*job.mutable_chief_name(), {"chief", "master"},
              place.Key("chiefName"));
}

}  // namespace kriger::validation
