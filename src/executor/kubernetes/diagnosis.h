// What the state of a Job or a pod means for its attempt. No I/O.

#ifndef KRIGER_EXECUTOR_KUBERNETES_DIAGNOSIS_H_
#define KRIGER_EXECUTOR_KUBERNETES_DIAGNOSIS_H_

#include <optional>
#include <string>

#include "executor/kubernetes/listing.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::executor::kubernetes {

struct Diagnosis {
  // The attempt cannot go on.
  std::optional<internal::Exit> fault;
  // Why the trial's container does not run yet.
  std::string waits_for;
  // The cluster's events would say more.
  bool wants_events = false;
};

// For a Job that lacks a pod.
Diagnosis Diagnose(const BatchJob& job, const Events& events);

// With `has_pulled_before`, a registry that does not answer is waited for.
Diagnosis Diagnose(const Pod& pod, const Events& events,
                   bool has_pulled_before);

// Whether `fault` may have brought `other` about. A Job that loses one pod
// deletes the rest.
bool IsNearerTheRoot(const internal::Exit& fault, const internal::Exit& other);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_DIAGNOSIS_H_
