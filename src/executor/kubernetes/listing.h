// What the API server says of Kriger's Jobs and pods, as plain values.

#ifndef KRIGER_EXECUTOR_KUBERNETES_LISTING_H_
#define KRIGER_EXECUTOR_KUBERNETES_LISTING_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kriger::executor::kubernetes {

// Of a condition, an event, or a container's state.
struct Remark {
  std::string reason;
  std::string message;

  // "Reason: message".
  std::string Text() const;
};

struct Container {
  enum class State { kWaiting, kRunning, kTerminated };

  std::string name;
  std::string image;
  bool is_init = false;
  State state = State::kWaiting;
  Remark remark;
  int exit_code = 0;
};

struct Pod {
  std::string name;
  std::string uid;
  // Empty until it is scheduled.
  std::string node;
  int replica = 0;
  bool is_deleted = false;
  // Why it has the phase Failed. Mostly empty: its containers say why.
  std::optional<Remark> failure;
  std::optional<Remark> disruption;
  std::optional<Remark> unscheduled;
  std::vector<Container> containers;

  // Null unless the container of this name is in this state.
  const Container* Find(const std::string& container,
                        Container::State state) const;
};

struct BatchJob {
  std::string name;
  std::string uid;
  int first_replica = 0;
  bool is_suspended = false;
  bool has_failed = false;
};

struct Workload {
  std::vector<BatchJob> jobs;
  std::vector<Pod> pods;
};

// By attempt id, from `kubectl get jobs,pods --output=json`.
absl::StatusOr<std::map<std::string, Workload>> ReadWorkloads(
    const std::string& json);

// By the uid of their object, the latest first.
using Events = std::map<std::string, std::vector<Remark>>;

Events ReadEvents(const std::string& json);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_LISTING_H_
