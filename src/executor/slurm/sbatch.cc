#include "executor/slurm/sbatch.h"

#include <fcntl.h>

#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "executor/container/options.h"
#include "executor/slurm/queue.h"
#include "executor/slurm/request.h"

namespace kriger::executor {
namespace {

using internal::Launch;

struct Answer {
  ProgramResult result;
  Nominal nominal = Nominal::kAskedFor;
};

bool LacksNodes(const ProgramResult& result) {
  return !result.ok() &&
         absl::StrContains(result.errors,
                           "node configuration is not available");
}

absl::Status Refusal(const ProgramResult& result) {
  if (IsPassingRefusal(result.errors) || result.exit_code > 128) {
    return absl::UnavailableError(result.Complaint());
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "Slurm refuses the job: ", result.Complaint(),
      LacksNodes(result) ? "; see job.resources, and job.executor's partition "
                           "and gpuType"
                         : ""));
}

// `command` has the arguments that come before the launch's options.
absl::StatusOr<Answer> Sbatch(const ProgramRunner& runner, const Launch& launch,
                              const os::Command& command,
                              const std::string& output, const Words& script) {
  Answer answer;
  for (const Nominal nominal : {Nominal::kAskedFor, Nominal::kLeftOut}) {
    os::Command whole = command;
    Append(SbatchOptions(launch, nominal, output), whole.arguments);
    Append(script, whole.arguments);
    answer.nominal = nominal;
    ASSIGN_OR_RETURN(answer.result, runner.Run(whole, kSlurmLimit));
    if (answer.result.ok() || IsPassingRefusal(answer.result.errors) ||
        !HasNominalResources(launch)) {
      break;
    }
  }
  return answer;
}

// --test-only leaves these out, though a job would wait for them.
bool HasNodesAway(const ProgramRunner& runner, const Launch& launch) {
  Words arguments = {"sinfo", "--noheader", "--list-reasons", "--format=%N"};
  const std::string& partition = launch.placement().executor().partition();
  if (!partition.empty()) arguments.push_back("--partition=" + partition);
  const auto listed = runner.Run(SlurmCommand(launch, arguments), kSlurmLimit);
  return !listed.ok() || !listed->ok() || !listed->output.empty();
}

bool SharesAGpu(const Launch& launch) {
  for (int replica = 0; replica < SupervisorCount(launch); ++replica) {
    const double gpus = ResourcesOf(launch, replica).gpus();
    if (gpus != std::ceil(gpus)) return true;
  }
  return false;
}

// A site's wrapper may print more than "ID" or "ID;CLUSTER".
int64_t JobIdIn(const std::string& output) {
  int64_t last = 0;
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    int64_t id = 0;
    if (absl::SimpleAtoi(line.substr(0, line.find(';')), &id)) last = id;
  }
  return last;
}

}  // namespace

absl::StatusOr<Words> RehearseSubmission(const ProgramRunner& runner,
                                         const Launch& launch) {
  const os::Command command =
      SlurmCommand(launch, {"sbatch", "--test-only", "--wrap=true"});
  // Some sites' filters look at the job's folder.
  const std::string& log = launch.placement().log_path();
  ASSIGN_OR_RETURN(const Answer answer,
                   Sbatch(runner, launch, command, log, {}));
  Words warnings;
  if (!answer.result.ok()) {
    absl::Status refusal = Refusal(answer.result);
    if (!absl::IsUnavailable(refusal) &&
        !(LacksNodes(answer.result) && HasNodesAway(runner, launch))) {
      return refusal;
    }
    warnings.push_back("Slurm cannot run a trial at the moment: " +
                       answer.result.Complaint());
  } else if (answer.nominal == Nominal::kLeftOut) {
    warnings.emplace_back(
        "Slurm refuses the cores and memory of the job's machine type, so "
        "trials get the partition's defaults; set job.resources");
  }
  if (SharesAGpu(launch)) {
    warnings.emplace_back(
        "Slurm gives whole GPUs, so each trial gets one; for a share, put the "
        "like of --gres=shard:1 in job.executor.sbatchOptions");
  }
  return warnings;
}

absl::StatusOr<int64_t> SubmitScript(const ProgramRunner& runner,
                                     const Job& job,
                                     const std::string& script) {
  const std::string path = job.folder.path() + "/batch.sh";
  // An NFS client that has missed a file goes on missing it for a while.
  RETURN_IF_ERROR(os::Open(BatchOutputOf(job), O_WRONLY | O_CREAT).status());
  RETURN_IF_ERROR(os::ReplaceFile(path, script, os::Durability::kSurvivesKill));
  os::Command command = SlurmCommand(job.launch, {"sbatch"});
  command.environment[kSubmitsVariable] = job.id();
  ASSIGN_OR_RETURN(const Answer answer, Sbatch(runner, job.launch, command,
                                               BatchOutputOf(job), {path}));
  if (!answer.result.ok()) return Refusal(answer.result);
  return JobIdIn(answer.result.output);
}

std::string BatchOutputOf(const Job& job) {
  return job.folder.path() + "/batch.out";
}

}  // namespace kriger::executor
