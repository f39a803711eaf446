#ifndef KRIGER_EXECUTOR_KUBERNETES_ATTEMPT_PODS_H_
#define KRIGER_EXECUTOR_KUBERNETES_ATTEMPT_PODS_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "executor/engine.h"
#include "executor/kubernetes/diagnosis.h"
#include "executor/kubernetes/kubectl.h"
#include "executor/kubernetes/listing.h"
#include "executor/kubernetes/manifest.h"
#include "executor/kubernetes/pod_link.h"
#include "os/clock.h"
#include "supervisor/relay/depot.h"

namespace kriger::executor::kubernetes {

// Follows the pods of one attempt from survey to survey, keeps a link to each,
// and says how the attempt stands. Thread-safe. Times are os::Uptime().
class AttemptPods {
 public:
  // What a survey has found besides the attempt's own objects.
  struct Surroundings {
    const Events& events;
    // An attempt of this study has had its images.
    bool has_pulled_before = false;
    // Since when the first of the surveyed attempts has been stalled.
    absl::Duration first_stall = absl::InfiniteDuration();
  };

  AttemptPods(JobPtr job, std::string supervisor_path, EngineEvents events);

  const Kubectl& kubectl() const { return kubectl_; }

  // Nothing if the cluster does not have all of its Jobs, and none has run.
  std::optional<JobState> Update(const Workload& workload,
                                 const Surroundings& surroundings);

  // These are quick.
  void Nudge() { depot_.Nudge(); }
  // Its pods are about to change.
  bool IsEventful() const;
  bool WantsEvents() const;
  // Since when only some of its pods have had a node; otherwise infinite.
  absl::Duration stalled_since() const { return stalled_since_; }
  bool has_lost_node() const { return has_lost_node_; }

  // Ends the links for good.
  void Disconnect();
  // Also settles the trial's folder.
  void Close();

 private:
  struct Replica {
    // Of the one pod that may run it. Another would begin a second journal.
    std::string bound_uid;
    bool has_finished = false;
    // The cause of the latest fault of its own pod.
    std::optional<internal::Exit::Cause> fault;
    std::string linked_uid;
    std::unique_ptr<PodLink> link;
  };
  // By replica. Null for one that has none.
  using Pods = std::vector<const Pod*>;

  Pods Assign(const Workload& workload) const;
  // Nothing if a Job is missing.
  std::optional<Diagnosis> Examine(int replica, const Pod* pod,
                                   const Workload& workload,
                                   const Surroundings& surroundings) const;
  Diagnosis ExamineLink(const Replica& replica, const Pod& pod) const;
  void NoteFault(const internal::Exit& fault);
  void NoteWait(const Pods& pods, bool wants_events,
                absl::Duration first_stall);
  void Link(int number, const Pod* pod, bool are_all_started);
  std::optional<internal::Exit> Ending(const Pods& pods);
  // Whether a replica with a fault may still run, and end in order.
  bool IsWindingDown(int number, const Pod* pod) const;
  void AnnounceDeath(int number);
  internal::Exit LoseNode(const Pod& pod);
  std::string BindingFile(int replica) const;

  const JobPtr job_;
  const std::string supervisor_path_;
  const EngineEvents events_;
  const Kubectl kubectl_;
  const std::vector<ReplicaGroup> groups_;
  supervisor::Depot depot_;

  std::mutex mutex_;
  bool is_disconnected_ = false;
  std::vector<Replica> replicas_;
  // It stays when the pod that showed it is gone.
  std::optional<internal::Exit> fault_;
  absl::Duration fault_seen_at_;
  std::optional<absl::Duration> exit_seen_at_;
  std::optional<absl::Duration> placed_at_;

  std::atomic<absl::Duration> eventful_until_ = absl::ZeroDuration();
  std::atomic<absl::Duration> puzzled_since_ = absl::InfiniteDuration();
  std::atomic<absl::Duration> stalled_since_ = absl::InfiniteDuration();
  std::atomic<bool> has_lost_node_ = false;
};

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_ATTEMPT_PODS_H_
