// The replicas of a trial, and the variables by which they find each other.

#ifndef KRIGER_JOB_CLUSTER_H_
#define KRIGER_JOB_CLUSTER_H_

#include <string>

#include "job/launch_draft.h"

namespace kriger::job {

// Adds the job's replicas, if it has any, and sets the launch's resources to
// their sum. The job's command is final.
void AddReplicas(LaunchDraft& draft);

// These variables for a trial of one process.
std::string LoneTfConfig(const LaunchDraft& draft);
std::string LoneClusterSpec(const LaunchDraft& draft);

}  // namespace kriger::job

#endif  // KRIGER_JOB_CLUSTER_H_
