#ifndef KRIGER_JOB_PLANNING_ENVIRONMENT_PLAN_H_
#define KRIGER_JOB_PLANNING_ENVIRONMENT_PLAN_H_

#include "absl/status/status.h"
#include "job/plan_folder.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"
#include "kriger/v1/config.pb.h"

namespace kriger::job {

// Sets the plan's base and layer. Its snapshot, if any, has been taken.
absl::Status PlanEnvironment(Submitter& submitter, const v1::JobSpec& job,
                             const PlanFolder& folder, internal::JobPlan& plan);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_ENVIRONMENT_PLAN_H_
