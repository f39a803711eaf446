#include "executor/container/container_engine.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "executor/container/gpus.h"
#include "executor/container/runtime.h"
#include "executor/endings.h"
#include "executor/job_files.h"
#include "supervisor/replica_note.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using internal::Launch;
using supervisor::ReplicaNote;

// Journals tell of ordinary ends at once.
constexpr absl::Duration kCalmInterval = absl::Seconds(3);
constexpr absl::Duration kUrgentInterval = absl::Milliseconds(500);

void WarnOfLimits(const Launch& launch, const Abilities& abilities,
                  Words& warnings) {
  const v1::Resources& resources = ResourcesOf(launch, 0);
  Words lacking;
  if (resources.cpus() > 0 && !abilities.limits_cpus) {
    lacking.emplace_back("cores");
  }
  if (resources.memory_bytes() > 0 && !abilities.limits_memory) {
    lacking.emplace_back("memory");
  }
  if (lacking.empty() || !resources.machine_type().empty()) return;
  warnings.push_back(absl::StrCat(
      launch.placement().executor().engine(), " cannot limit a trial's ",
      absl::StrJoin(lacking, " or "),
      " here, for want of a control group: trials run without that limit"));
}

class ContainerEngine final : public Engine {
 public:
  ContainerEngine(std::string supervisor, std::string cache,
                  std::shared_ptr<MachineShare> machine)
      : supervisor_(std::move(supervisor)),
        cache_(std::move(cache)),
        machine_(std::move(machine)) {}

  Traits traits() const override { return {.name = "the container engine"}; }

  void Connect(EngineEvents events) override { pulls_.Connect(events); }

  void Disconnect() override {
    runner_.CutShort();
    pulls_.Close();
  }

  absl::Status Reserve(const Launch& launch) override {
    return machine_->Reserve(launch);
  }

  absl::StatusOr<Launch> Admit(Launch launch) override {
    ASSIGN_OR_RETURN(Launch placed, machine_->Place(launch));
    // A job that has not asked for GPUs must not fail for them.
    const bool gets_gpus = placed.resources().gpus() > 0 || CanPassGpus(placed);
    GiveGpus(gets_gpus ? machine_->GpusOf(placed) : std::vector<Gpu>(), placed);
    IntroduceUser(placed);
    return placed;
  }

  void Hold(const JobPtr& job) override {
    machine_->Hold(WithHostGpus(job->launch));
  }

  void Forget(const std::string& id) override { machine_->Free(id); }

  std::string Locate(const Job& job) override {
    return absl::StrCat(job.spec().engine(), " container ",
                        JobName(job.launch));
  }

  std::string ClusterOf(const Job& job) const override {
    return EngineKey(job.launch);
  }

  absl::Duration SurveyInterval(const Job& /*job*/,
                                bool is_urgent) const override {
    return is_urgent ? kUrgentInterval : kCalmInterval;
  }

  absl::StatusOr<Words> Check(const Launch& launch) override {
    const v1::ExecutorSpec& spec = launch.placement().executor();
    RETURN_IF_ERROR(CheckMounts(spec));
    Runtime& runtime = RuntimeOf(launch);
    // The user is there to start a daemon, or to join its group.
    if (const auto able = runtime.AbilitiesFor(launch); !able.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          spec.engine(), " does not work: ", able.status().message()));
    }
    for (const std::string& image : ImagesOf(launch)) {
      ASSIGN_OR_RETURN(const auto pull, runtime.PullFor(launch, image));
      if (pull) RETURN_IF_ERROR(pulls_.ForCheck(*pull));
    }
    Words warnings = machine_->Warnings(launch);
    ASSIGN_OR_RETURN(const Abilities abilities, runtime.AbilitiesFor(launch));
    WarnOfLimits(launch, abilities, warnings);
    if (!launch.resources().has_gpus() && !machine_->GpusOf(launch).empty() &&
        !CanPassGpus(launch)) {
      warnings.push_back(
          "trials get no GPU: NVIDIA's container toolkit is not "
          "set up for " +
          spec.engine());
    }
    return warnings;
  }

  absl::Status Submit(const JobPtr& job) override {
    const Launch& launch = job->launch;
    Runtime& runtime = RuntimeOf(launch);
    for (const std::string& image : ImagesOf(launch)) {
      ASSIGN_OR_RETURN(const auto pull, runtime.PullFor(launch, image));
      if (pull) RETURN_IF_ERROR(pulls_.ForAttempt(*pull, job->id()));
    }
    ASSIGN_OR_RETURN(const std::string supervisor,
                     StableSupervisor(supervisor_, cache_));
    // The chief comes last, so a job that has one has been submitted whole.
    const int count = SupervisorCount(launch);
    for (int replica = count - 1; replica >= 0; --replica) {
      ASSIGN_OR_RETURN(Container container,
                       PrepareContainer(*job, replica, supervisor));
      // This machine's name need not resolve.
      if (count > 1) {
        container.command.insert(container.command.end() - 1,
                                 {"--host", "127.0.0.1"});
      }
      RETURN_IF_ERROR(runtime.Start(*job, container, GivenGpus(launch)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<JobStates> Survey(const std::vector<JobPtr>& jobs) override {
    JobStates states;
    if (jobs.empty()) return states;
    ASSIGN_OR_RETURN(const ContainerStates containers,
                     RuntimeOf(jobs[0]->launch).List(jobs));
    for (const JobPtr& job : jobs) {
      if (!containers.contains(JobName(job->launch))) continue;
      JobState& state = states[job->id()];
      state.phase = JobState::Phase::kRunning;
      state.location = Locate(*job);
      if (std::optional<Exit> ending = EndingOf(*job, containers)) {
        state.phase = JobState::Phase::kEnded;
        state.ending = *std::move(ending);
      }
    }
    return states;
  }

  absl::Status Remove(const JobPtr& job) override {
    return RuntimeOf(job->launch).Remove(*job);
  }

 private:
  Runtime& RuntimeOf(const Launch& launch) const {
    return UsesApptainer(launch.placement().executor()) ? *apptainer_ : *oci_;
  }

  // A chief that runs sees to the other replicas, but would wait for ever for
  // one that has never spoken.
  std::optional<Exit> EndingOf(const Job& job,
                               const ContainerStates& containers) const {
    const bool has_chief = containers.at(JobName(job.launch)).is_running;
    for (int replica = 0; replica < SupervisorCount(job.launch); ++replica) {
      const std::string name = ContainerName(job.launch, replica);
      const auto found = containers.find(name);
      const bool is_gone = found == containers.end();
      if (!is_gone &&
          (found->second.is_running || found->second.exit_code == 0)) {
        continue;
      }
      if (has_chief &&
          os::Exists(job.folder.note(ReplicaNote::NameOf(replica)))) {
        continue;
      }
      return is_gone ? MakeExit(Exit::LOST,
                                "the container " + name + " was removed")
                     : Explain(job, name, found->second);
    }
    return has_chief ? std::nullopt : std::optional(Exit());
  }

  // A supervisor exits with 0, however its trial has ended.
  Exit Explain(const Job& job, const std::string& name,
               const ContainerState& state) const {
    if (state.ran_out_of_memory) {
      return MakeExit(Exit::OUT_OF_MEMORY, "its container hit the limit");
    }
    const std::string words = RuntimeOf(job.launch).LastWords(job, name);
    // The engines use 255 for their own failures, and after a reboot.
    const bool was_killed =
        state.exit_code < 0 ||
        (state.exit_code > 128 && (state.exit_code < 255 || words.empty()));
    if (was_killed) {
      return MakeExit(Exit::LOST, "the container " + name + " was killed");
    }
    return MakeExit(
        HasJournalBegun(job.folder) ? Exit::LOST : Exit::NOT_PREPARED,
        absl::StrCat("the container ", name, " exited with code ",
                     state.exit_code, words.empty() ? "" : ": ", words));
  }

  const std::string supervisor_;
  const std::string cache_;
  const std::shared_ptr<MachineShare> machine_;
  const ProgramRunner runner_;
  const std::unique_ptr<Runtime> oci_ = MakeOciRuntime(runner_);
  const std::unique_ptr<Runtime> apptainer_ =
      MakeApptainerRuntime(runner_, cache_);
  Pulls pulls_;
};

}  // namespace

std::string EngineKey(const Launch& launch) {
  os::Environment environment =
      os::ParseEnvironment(launch.placement().environment());
  std::string key = launch.placement().executor().engine();
  for (const char* name :
       {"HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "DOCKER_HOST",
        "DOCKER_CONTEXT", "CONTAINER_HOST", "CONTAINER_CONNECTION",
        "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"}) {
    absl::StrAppend(&key, "\n", environment[name]);
  }
  return key + "\n";
}

std::shared_ptr<Engine> MakeContainerEngine(
    std::string supervisor, std::string cache,
    std::shared_ptr<MachineShare> machine) {
  return std::make_shared<ContainerEngine>(
      std::move(supervisor), std::move(cache), std::move(machine));
}

}  // namespace kriger::executor
