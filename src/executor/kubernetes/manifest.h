// The Jobs that run a launch.

#ifndef KRIGER_EXECUTOR_KUBERNETES_MANIFEST_H_
#define KRIGER_EXECUTOR_KUBERNETES_MANIFEST_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "executor/kubernetes/json.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::executor::kubernetes {

// Replicas in a row with the same image and resources. They share a Job.
struct ReplicaGroup {
  int first = 0;
  int count = 1;
  std::string image;
  v1::Resources resources;
};

// One group of one for a launch without replicas.
std::vector<ReplicaGroup> GroupReplicas(const internal::Launch& launch);

// One for each group. They hold nothing of the launch's command or environment.
absl::StatusOr<std::vector<Json>> MakeJobs(const internal::Launch& launch);

// What a deleted pod gets: the trial's grace period, and time to send its
// files.
absl::Duration TerminationGrace(const internal::Launch& launch);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_MANIFEST_H_
