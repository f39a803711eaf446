#ifndef KRIGER_EXECUTOR_KUBERNETES_POD_LINK_H_
#define KRIGER_EXECUTOR_KUBERNETES_POD_LINK_H_

#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "executor/engine_tools.h"
#include "executor/kubernetes/kubectl.h"
#include "os/clock.h"
#include "os/files.h"
#include "supervisor/relay/depot.h"

namespace kriger::executor::kubernetes {

// A thread that does one errand in a pod through `kubectl exec`, and begins
// again after every failure, until it has succeeded or the link is destroyed.
class PodLink {
 public:
  enum class Errand { kSendSupervisor, kRelay };

  struct Task {
    Errand errand = Errand::kRelay;
    Kubectl kubectl;
    std::string pod;
    int replica = 0;
    std::string attempt_id;
    std::string supervisor_path;
    // It outlives the link.
    supervisor::Depot* depot = nullptr;
    // The errand has begun to fail, so the pod may have changed.
    std::function<void()> on_trouble;
  };

  struct Health {
    // In a row. The far end's first word resets it.
    int failures = 0;
    // As os::Uptime().
    absl::Duration failing_since;
    absl::Status error;
  };

  explicit PodLink(Task task);
  PodLink(const PodLink&) = delete;
  PodLink& operator=(const PodLink&) = delete;
  // Cuts the errand short.
  ~PodLink();

  Errand errand() const { return task_.errand; }
  Health health() const;

 private:
  void Work();
  absl::Status SendSupervisor();
  absl::Status Relay();
  int NoteFailure(absl::Status error);

  const Task task_;
  const ProgramRunner runner_;
  const os::Descriptor cancel_;
  mutable std::mutex mutex_;
  Health health_;
  std::thread thread_;
};

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_POD_LINK_H_
