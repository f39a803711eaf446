// What a job's executor settles at submission.

#ifndef KRIGER_JOB_PLANNING_EXECUTOR_PLAN_H_
#define KRIGER_JOB_PLANNING_EXECUTOR_PLAN_H_

#include "absl/status/status.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"
#include "kriger/v1/config.pb.h"

namespace kriger::job {

// Fills in the executor's keys from the settings and this machine, and the
// job's working folder. A job that must be sent gets that folder as its source.
absl::Status SettleExecutor(Submitter& submitter, v1::JobSpec& job);

// Looks up the entry points that the job will run.
absl::Status PlanImages(const Submitter& submitter, const v1::JobSpec& job,
                        internal::JobPlan& plan);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_EXECUTOR_PLAN_H_
