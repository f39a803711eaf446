#include "job/cluster.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace kriger::job {
namespace {

using Json = nlohmann::json;
using v1::WorkerPool;

// The roles, in the order of Vertex AI's pools.
enum Role { kChief, kWorker, kParameterServer, kEvaluator, kRoles };
using RoleNames = std::array<std::string, kRoles>;

struct Member {
  Role role = kChief;
  // Within its role.
  int index = 0;
  const WorkerPool* pool = &WorkerPool::default_instance();
  // A lone process may listen on any port.
  std::string address = "localhost:0";
};

std::vector<Member> MembersOf(const v1::JobSpec& job) {
  std::vector<Member> members(1);
  for (int index = 0; index + 1 < job.replicas(); ++index) {
    members.push_back({kWorker, index});
  }
  for (const WorkerPool& pool : job.worker_pools()) {
    const auto role = static_cast<Role>(std::max<int>(pool.role(), kWorker));
    for (int index = 0; index < pool.count(); ++index) {
      members.push_back({role, index, &pool});
    }
  }
  std::ranges::stable_sort(members, {}, &Member::role);
  for (size_t i = 0; i < members.size(); ++i) {
    members[i].address =
        absl::StrCat("{kriger.host.", i, "}:{kriger.port.", i, "}");
  }
  return members;
}

RoleNames TensorFlowNames(const v1::JobSpec& job) {
  return {job.chief_name().empty() ? "chief" : job.chief_name(), "worker", "ps",
          "evaluator"};
}

// TF_CONFIG and CLUSTER_SPEC have one shape.
Json Describe(const LaunchDraft& draft, const std::vector<Member>& members,
              const Member& own, const RoleNames& names) {
  Json description = {
      {"environment", "cloud"},
      {"job", {{"job_name", draft.config.name()}}},
      {"task", {{"type", names[own.role]}, {"index", own.index}}}};
  // Scripts append it to their output path if it is there.
  if (draft.is_tuning()) {
    description["task"]["trial"] = absl::StrCat(draft.trial.id());
  }
  for (const Member& member : members) {
    description["cluster"][names[member.role]].push_back(member.address);
  }
  return description;
}

std::string TfConfig(const LaunchDraft& draft,
                     const std::vector<Member>& members, const Member& own) {
  Json config = Describe(draft, members, own, TensorFlowNames(draft.job()));
  config["cluster"].erase("evaluator");
  return config.dump();
}

std::string ClusterSpec(const LaunchDraft& draft,
                        const std::vector<Member>& members, const Member& own) {
  return Describe(draft, members, own,
                  {"workerpool0", "workerpool1", "workerpool2", "workerpool3"})
      .dump();
}

// For torch.distributed, in which only the chief and the workers take part.
void AddTorchVariables(const std::vector<Member>& members, int rank,
                       double gpus, os::Environment& variables) {
  const auto size = std::ranges::count_if(
      members, [](const Member& member) { return member.role <= kWorker; });
  if (rank >= size) return;
  // torchrun reads the PET_ ones in place of its flags.
  variables["WORLD_SIZE"] = variables["PET_NNODES"] = absl::StrCat(size);
  variables["RANK"] = variables["NODE_RANK"] = variables["PET_NODE_RANK"] =
      absl::StrCat(rank);
  variables["MASTER_ADDR"] = variables["PET_MASTER_ADDR"] = "{kriger.host.0}";
  variables["MASTER_PORT"] = variables["PET_MASTER_PORT"] = "{kriger.port.0}";
  variables["NPROC_PER_NODE"] = variables["PET_NPROC_PER_NODE"] =
      gpus > 1 ? "{kriger.gpus}" : "1";
  // With more GPUs, a launcher in the replica numbers its own processes.
  if (gpus <= 1) variables["LOCAL_RANK"] = "0";
}

void SetOwnCommand(const LaunchDraft& draft, const WorkerPool& pool,
                   internal::Replica& replica) {
  const bool has_program =
      !pool.command().empty() || !pool.shell_command().empty();
  if (!has_program && pool.args().empty()) return;
  v1::StudyConfig config = draft.config;
  v1::JobSpec& job = *config.mutable_job();
  if (has_program) {
    *job.mutable_command() = pool.command();
    job.set_shell_command(pool.shell_command());
  }
  *job.mutable_args() = pool.args();
  for (std::string& word : BuildCommand(config, draft.trial, draft.extras)) {
    replica.add_command(std::move(word));
  }
}

void AddTo(v1::Resources& sum, const v1::Resources& part) {
  sum.set_cpus(sum.cpus() + part.cpus());
  sum.set_memory_bytes(sum.memory_bytes() + part.memory_bytes());
  if (part.has_gpus()) sum.set_gpus(sum.gpus() + part.gpus());
  if (sum.machine_type().empty()) sum.set_machine_type(part.machine_type());
}

}  // namespace

void AddReplicas(LaunchDraft& draft) {
  const v1::JobSpec& job = draft.job();
  v1::Resources& total = *draft.launch.mutable_resources();
  if (!job.has_replicas() && job.worker_pools().empty()) {
    total = job.resources();
    return;
  }
  const std::vector<Member> members = MembersOf(job);
  for (const Member& member : members) {
    const WorkerPool& pool = *member.pool;
    const int rank = draft.launch.replicas_size();
    internal::Replica& replica = *draft.launch.add_replicas();
    replica.set_name(
        absl::StrCat(TensorFlowNames(job)[member.role], "-", member.index));
    replica.set_is_server(member.role == kParameterServer);
    replica.set_image(pool.image());
    *replica.mutable_resources() =
        pool.has_resources() ? pool.resources() : job.resources();
    AddTo(total, replica.resources());
    SetOwnCommand(draft, pool, replica);

    os::Environment variables(pool.env().begin(), pool.env().end());
    if (members.size() > 1 || job.convention() != "vertex") {
      variables["TF_CONFIG"] = TfConfig(draft, members, member);
    }
    variables["CLUSTER_SPEC"] = ClusterSpec(draft, members, member);
    AddTorchVariables(members, rank, replica.resources().gpus(), variables);
    for (std::string& entry : os::EnvironmentEntries(variables)) {
      replica.add_environment(std::move(entry));
    }
  }
  // Only a single GPU can be had in part.
  if (total.gpus() > 1) total.set_gpus(std::ceil(total.gpus() - 1e-9));
}

std::string LoneTfConfig(const LaunchDraft& draft) {
  return TfConfig(draft, {Member()}, Member());
}

std::string LoneClusterSpec(const LaunchDraft& draft) {
  return ClusterSpec(draft, {Member()}, Member());
}

}  // namespace kriger::job
