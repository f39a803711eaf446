#ifndef KRIGER_JOB_PLANNING_SNAPSHOT_H_
#define KRIGER_JOB_PLANNING_SNAPSHOT_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "job/plan_folder.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"
#include "kriger/v1/config.pb.h"

namespace kriger::job {

// The job's source, or its function's code; nothing if it runs in place.
std::optional<v1::SourceSpec> SourceOf(const v1::JobSpec& job);

// Copies `source` into the plan's folder, and finds the job's place in it.
absl::StatusOr<internal::JobPlan::Snapshot> TakeSnapshot(
    Submitter& submitter, const v1::JobSpec& job, const v1::SourceSpec& source,
    const PlanFolder& folder);

// Whether a source on this machine is no longer what has this digest.
bool HasSourceChanged(const Submitter& submitter, const v1::SourceSpec& source,
                      const std::string& digest);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_SNAPSHOT_H_
