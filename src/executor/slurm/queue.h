// Reading Slurm's queue, and what its words mean for a trial.

#ifndef KRIGER_EXECUTOR_SLURM_QUEUE_H_
#define KRIGER_EXECUTOR_SLURM_QUEUE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "executor/engine.h"

namespace kriger::executor {

struct QueueRow {
  int64_t id = 0;
  std::string state;
  // As waitpid gives it.
  int wait_status = 0;
  bool was_preempted = false;
  std::string nodes;
  std::string partition;
  std::string reason;

  bool HasEnded() const;
};

// By job name, in the order of their ids. A heterogeneous job has a row for
// each component.
using Queue = std::map<std::string, std::vector<QueueRow>>;

// Lists all of this user's jobs that Slurm remembers.
std::vector<std::string> SqueueArguments();
Queue ParseQueue(absl::string_view listing);

// What the job's folder shows.
struct Traces {
  // The end of the batch script's.
  std::string output;
  bool script_has_started = false;
  bool journal_has_begun = false;
};

// For a job whose rows have all ended.
internal::Exit AccountOf(const std::vector<QueueRow>& rows,
                         const Traces& traces, const std::string& folder);

// Whether a pending job will never start unless someone changes it.
bool IsStuck(const QueueRow& row);

// Whether what sbatch has said may be different later.
bool IsPassingRefusal(absl::string_view errors);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_SLURM_QUEUE_H_
