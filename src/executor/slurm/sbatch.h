// Running sbatch. UNAVAILABLE means that Slurm may take the job later.

#ifndef KRIGER_EXECUTOR_SLURM_SBATCH_H_
#define KRIGER_EXECUTOR_SLURM_SBATCH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/engine_tools.h"

namespace kriger::executor {

inline constexpr absl::Duration kSlurmLimit = absl::Seconds(90);

// Refuses what Slurm would never run, and gives warnings. It submits nothing.
absl::StatusOr<std::vector<std::string>> RehearseSubmission(
    const ProgramRunner& runner, const internal::Launch& launch);

// The job's id, or 0 if sbatch has not printed one.
absl::StatusOr<int64_t> SubmitScript(const ProgramRunner& runner,
                                     const Job& job, const std::string& script);

// The file that gets what the job's script prints.
std::string BatchOutputOf(const Job& job);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_SLURM_SBATCH_H_
