#include "executor/slurm/batch_script.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/container/options.h"
#include "executor/slurm/request.h"
#include "supervisor/replica_note.h"

namespace kriger::executor {
namespace {

// What a trial in a container is told of its allocation.
constexpr char kJobVariables[] =
    "SLURM_JOB_ID SLURM_JOB_NODELIST SLURM_CPUS_PER_TASK SLURMD_NODENAME";

// The node's numbers of the GPUs that Slurm has given.
constexpr char kGpus[] = "gpus=${SLURM_STEP_GPUS:-$SLURM_JOB_GPUS}; ";

std::string InApptainer(const Job& job, const Container& container,
                        const SifImages& images) {
  const std::string& engine = job.spec().engine();
  return absl::StrCat(kGpus, "for name in CUDA_VISIBLE_DEVICES ", kJobVariables,
                      "; do value=$(printenv $name) && export \"",
                      absl::AsciiStrToUpper(engine),
                      "ENV_$name=$value\"; done; exec ", engine,
                      " --quiet --nocolor exec ${gpus:+--nv} ",
                      ShellJoin(ApptainerArguments(
                          container, images.PathOf(container.image),
                          images.WorkingDirOf(job.launch, container.image))));
}

// No one can ask the node's engine beforehand, so it is taken to be as usual.
std::string InOciContainer(const Job& job, const Container& container) {
  const std::string& engine = job.spec().engine();
  const bool is_podman = engine == "podman";
  const bool is_rootless = is_podman && geteuid() != 0;
  // Only a rootless container stays within the job's own limits.
  const Abilities abilities{.is_podman = is_podman,
                            .is_rootless = is_rootless,
                            .limits_cpus = !is_rootless,
                            .limits_memory = !is_rootless};
  return absl::StrCat(
      kGpus, "set --; for name in ", kJobVariables,
      "; do set -- \"$@\" --env=$name; done; ",
      is_podman
          ? "for gpu in $(echo \"$gpus\" | tr , ' '); do set -- \"$@\" "
            "--device=nvidia.com/gpu=$gpu; done; "
          : R"([ -z "$gpus" ] || set -- "$@" "--gpus=\"device=$gpus\""; )",
      "exec ", engine, " run --rm \"$@\" ",
      ShellJoin(OciArguments(container, abilities)));
}

// Shell commands that become one replica's supervisor, or its container.
absl::StatusOr<std::string> TaskOf(const Job& job, int replica,
                                   const std::string& supervisor,
                                   const SifImages& images) {
  if (job.spec().engine().empty()) {
    return "exec " + ShellJoin(SupervisorCommand(job, replica, supervisor));
  }
  ASSIGN_OR_RETURN(const Container container,
                   PrepareContainer(job, replica, supervisor));
  return UsesApptainer(job.spec()) ? InApptainer(job, container, images)
                                   : InOciContainer(job, container);
}

// A task that fails makes srun kill all others. Once the chief's command has
// ended, that would cost the trial its result.
std::string SparingTheChief(const Job& job, const std::string& task) {
  return absl::StrCat(
      "trap : TERM; (", task,
      "); status=$?; phase=; read -r phase _ 2>/dev/null <",
      ShellQuote(job.folder.note(supervisor::ReplicaNote::NameOf(0))),
      R"(; [ "${phase:-ready}" != ready ] || exit $status)");
}

// Runs the shell commands that follow it, one in each task.
std::string Srun(size_t component, size_t component_count, size_t tasks) {
  const bool is_plain = component_count == 1;
  // srun does not inherit this one in all releases.
  const std::string cpus =
      absl::StrCat("SLURM_CPUS_PER_TASK",
                   is_plain ? "" : absl::StrCat("_HET_GROUP_", component));
  return absl::StrCat(
      "srun", is_plain ? "" : absl::StrCat(" --het-group=", component),
      " --ntasks=", tasks, " ${", cpus, ":+--cpus-per-task=$", cpus,
      "} --export=ALL --mpi=none --input=none --kill-on-bad-exit=1 --wait=0",
      R"( /bin/sh -c 'shift "$SLURM_PROCID"; eval "$1"' sh)");
}

}  // namespace

std::string LocationFileOf(const Job& job) {
  return job.folder.path() + "/location";
}

absl::StatusOr<std::string> BatchScript(const Job& job,
                                        const std::string& supervisor,
                                        const SifImages& images) {
  std::string script =
      absl::StrCat("#!/bin/sh\nunset ", kSubmitsVariable, "\nprintf %s ",
                   ShellQuote(kGreeting),
                   "\nprintf %s \"job $SLURM_JOB_ID on $SLURM_JOB_NODELIST\" >",
                   ShellQuote(LocationFileOf(job)), "\n");
  if (SupervisorCount(job.launch) == 1) {
    ASSIGN_OR_RETURN(const std::string task,
                     TaskOf(job, 0, supervisor, images));
    return absl::StrCat(script, task, "\n");
  }
  script += "trap 'exit 1' USR1\n";
  const std::vector<Component> components =
      ComponentsOf(job.launch, Nominal::kAskedFor);
  // The chief's step comes last, and is waited for.
  for (size_t i = components.size(); i-- > 0;) {
    script += Srun(i, components.size(), components[i].replicas.size());
    for (const int replica : components[i].replicas) {
      ASSIGN_OR_RETURN(const std::string task,
                       TaskOf(job, replica, supervisor, images));
      absl::StrAppend(
          &script, " \\\n  ",
          ShellQuote(replica == 0 ? task : SparingTheChief(job, task)));
    }
    script += i > 0 ? " || kill -USR1 $$ &\n" : " &\nwait $!\n";
  }
  return script;
}

}  // namespace kriger::executor
