#ifndef KRIGER_EXECUTOR_SLURM_BATCH_SCRIPT_H_
#define KRIGER_EXECUTOR_SLURM_BATCH_SCRIPT_H_

#include <string>

#include "absl/status/statusor.h"
#include "executor/container/sif_images.h"
#include "executor/engine.h"

namespace kriger::executor {

// The script prints this first. An output without it was written to a folder of
// the node's own, or not at all.
inline constexpr char kGreeting[] = "kriger: the batch script has started\n";

// The script writes "job ID on NODES" there, before any supervisor starts.
std::string LocationFileOf(const Job& job);

// Runs the job's supervisors, and ends with the chief's or with one that dies.
// It has nothing of the trial's command or environment.
absl::StatusOr<std::string> BatchScript(const Job& job,
                                        const std::string& supervisor,
                                        const SifImages& images);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_SLURM_BATCH_SCRIPT_H_
