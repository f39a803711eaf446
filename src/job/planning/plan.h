// Settles, when a job is submitted, what its trials will run and read.

#ifndef KRIGER_JOB_PLANNING_PLAN_H_
#define KRIGER_JOB_PLANNING_PLAN_H_

#include "absl/status/statusor.h"
#include "job/plan_folder.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"
#include "kriger/v1/config.pb.h"

namespace kriger::job {

// Fills `folder`, which need not exist. A command that runs in place, with the
// submitter's environment, has an empty plan and no folder.
absl::StatusOr<internal::JobPlan> PlanJob(Submitter& submitter,
                                          const v1::JobSpec& job,
                                          const PlanFolder& folder);

// The same for what a run replaces: its code, with the environment that goes
// with that, and its inputs.
absl::StatusOr<internal::JobPlan> PlanRun(Submitter& submitter,
                                          const v1::JobSpec& job,
                                          const v1::RunSpec& run,
                                          const PlanFolder& folder);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_PLAN_H_
