// The names by which users, and later releases, find Kriger's part of a
// cluster.

#ifndef KRIGER_EXECUTOR_KUBERNETES_NAMES_H_
#define KRIGER_EXECUTOR_KUBERNETES_NAMES_H_

namespace kriger::executor::kubernetes {

inline constexpr char kTrialContainer[] = "trial";
// It waits until the supervisor has been sent.
inline constexpr char kInitContainer[] = "kriger";
inline constexpr char kSupervisorInPod[] = "/kriger.site/kriger-supervisor";

inline constexpr char kAttemptLabel[] = "kriger/attempt";
inline constexpr char kStudyLabel[] = "kriger/study";
inline constexpr char kTrialLabel[] = "kriger/trial";
// The number of the replica that a Job's first pod runs.
inline constexpr char kFirstReplicaLabel[] = "kriger/first-replica";

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_NAMES_H_
