#include "executor/kubernetes/diagnosis.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "executor/endings.h"
#include "executor/kubernetes/bootstrap.h"
#include "executor/kubernetes/names.h"
#include "executor/kubernetes/phrases.h"

namespace kriger::executor::kubernetes {
namespace {

using internal::Exit;
using State = Container::State;

template <typename... Parts>
Diagnosis Fault(Exit::Cause cause, const Parts&... parts) {
  return {.fault = MakeExit(cause, absl::StrCat(parts...))};
}

// The latest event of this object whose text has `phrase`.
std::optional<Remark> Latest(const Events& events, const std::string& uid,
                             const char* phrase = "") {
  const auto found = events.find(uid);
  if (found == events.end()) return std::nullopt;
  for (const Remark& event : found->second) {
    if (Mentions(event.Text(), {phrase})) return event;
  }
  return std::nullopt;
}

bool MayPullLater(const std::string& error, bool has_pulled_before) {
  const std::string text = absl::AsciiStrToLower(error);
  return Mentions(text,
                  {"qps exceeded", "toomanyrequests", "too many requests",
                   "internal server error", "bad gateway",
                   "service unavailable", "gateway time", "unexpected eof",
                   "connection reset", "context canceled", "no space left"}) ||
         (has_pulled_before &&
          Mentions(text, {"dial tcp", "timeout", "deadline exceeded"}));
}

Diagnosis DiagnosePull(const Pod& pod, const Container& container,
                       const Events& events, bool has_pulled_before) {
  std::optional<Remark> error = container.remark;
  // Older kubelets give no cause with the back-off.
  if (!Mentions(container.remark.Text(), {"ErrImagePull"})) {
    error = Latest(events, pod.uid, "Failed to pull image");
  }
  if (!error || MayPullLater(error->message, has_pulled_before)) {
    return {.waits_for = error.value_or(container.remark).Text(),
            .wants_events = true};
  }
  return Fault(Exit::NOT_PREPARED, "cannot pull the image ", container.image,
               ": ", error->Text());
}

Diagnosis DiagnoseWaiting(const Pod& pod, const Container& container,
                          const Events& events, bool has_pulled_before) {
  const auto& [reason, message] = container.remark;
  if (reason == "ErrImagePull" || reason == "ImagePullBackOff") {
    return DiagnosePull(pod, container, events, has_pulled_before);
  }
  if (reason == "ErrImageNeverPull" || reason == "InvalidImageName" ||
      (reason == "CreateContainerConfigError" &&
       !Mentions(message, {"timed out", "failed to sync", "failed to prepare",
                           "cannot find volume"}))) {
    return Fault(Exit::NOT_PREPARED, container.remark.Text());
  }
  if (!message.empty()) return {.waits_for = container.remark.Text()};
  const std::optional<Remark> event = Latest(events, pod.uid);
  return {.waits_for = absl::StrCat("ContainerCreating on ", pod.node,
                                    event ? ": " + event->message : ""),
          .wants_events = true};
}

Diagnosis DiagnoseDeath(const Pod& pod, const Container& container) {
  const auto& [reason, message] = container.remark;
  if (reason == "OOMKilled") {
    return Fault(Exit::OUT_OF_MEMORY, "the pod ", pod.name, " was OOMKilled");
  }
  if (container.name == kInitContainer) {
    if (container.exit_code == kCannotBootstrap) {
      return Fault(Exit::NOT_PREPARED, "on the node ", pod.node, ", ", message);
    }
    if (Mentions(message, {"executable file", "not found in $PATH"})) {
      return Fault(Exit::NOT_PREPARED, "the image ", container.image,
                   " has no sh, which Kriger needs to get into the pod; set "
                   "executor.initImage to one that has, such as busybox");
    }
    if (Mentions(message, {"exec format error"})) {
      return Fault(Exit::NOT_PREPARED, "the image ", container.image,
                   " is built for another architecture than the node ",
                   pod.node);
    }
  }
  return Fault(Exit::LOST, "the container ", container.name, " of the pod ",
               pod.name, " ended with code ", container.exit_code, " (",
               container.remark.Text(), ")");
}

// What the cluster has done to the pod as a whole.
Diagnosis DiagnoseFate(const Pod& pod) {
  const Remark failure = pod.failure.value_or(Remark());
  if (failure.reason == "DeadlineExceeded") {
    return Fault(Exit::TIMED_OUT, failure.Text());
  }
  // A trial that takes too much would be evicted for ever, were its retries not
  // counted. Over its own limits, it is no DisruptionTarget.
  if (!failure.reason.empty() &&
      (!pod.disruption || Mentions(failure.message, {"trial was using"}))) {
    return Fault(Exit::LOST, "the pod ", pod.name, " failed: ", failure.Text());
  }
  if (pod.disruption && pod.disruption->reason == "DeletionByPodGC") {
    return Fault(Exit::LOST, "the node ", pod.node, " is gone");
  }
  // An eviction may be announced and then not carried out.
  if (pod.disruption && (pod.is_deleted || pod.failure)) {
    return Fault(Exit::PREEMPTED, "the pod ", pod.name, " had to leave (",
                 pod.disruption->Text(), ")");
  }
  if (!pod.is_deleted) return {};
  return Fault(Exit::PREEMPTED, "the pod ", pod.name, " was deleted");
}

}  // namespace

Diagnosis Diagnose(const BatchJob& job, const Events& events) {
  if (job.has_failed) {
    return Fault(Exit::PREEMPTED, "a pod of the Job ", job.name,
                 " was deleted");
  }
  if (job.is_suspended) {
    return {.waits_for =
                absl::StrCat("the Job ", job.name,
                             " is suspended until its queue admits it")};
  }
  const std::optional<Remark> refusal = Latest(events, job.uid, "FailedCreate");
  if (refusal &&
      Mentions(refusal->message,
               {" is forbidden", " is invalid", "denied the request"}) &&
      !IsAboutQuota(refusal->message) &&
      !IsAboutNewNamespace(refusal->message)) {
    return Fault(Exit::NOT_PREPARED, refusal->Text());
  }
  return {.waits_for = refusal ? refusal->Text()
                               : "the Job " + job.name + " has no pod yet",
          .wants_events = true};
}

Diagnosis Diagnose(const Pod& pod, const Events& events,
                   bool has_pulled_before) {
  if (Diagnosis fate = DiagnoseFate(pod); fate.fault) return fate;
  if (pod.node.empty()) {
    return {.waits_for = pod.unscheduled ? pod.unscheduled->Text()
                                         : "its pod is not scheduled yet"};
  }
  for (const Container& container : pod.containers) {
    const bool is_needed = container.name == kTrialContainer ||
                           container.name == kInitContainer ||
                           (container.is_init && pod.failure);
    if (is_needed && container.exit_code != 0) {
      return DiagnoseDeath(pod, container);
    }
  }
  if (pod.Find(kTrialContainer, State::kRunning) != nullptr ||
      pod.Find(kTrialContainer, State::kTerminated) != nullptr) {
    return {};
  }
  if (pod.failure) return Fault(Exit::LOST, "the pod ", pod.name, " failed");
  // Those that wait their turn say nothing.
  auto next = std::ranges::find_if(pod.containers, [](const Container& each) {
    return each.state == State::kWaiting && !each.remark.message.empty();
  });
  if (next == pod.containers.end()) {
    next = std::ranges::find_if(pod.containers, [](const Container& each) {
      return each.state != State::kTerminated;
    });
  }
  if (next == pod.containers.end()) {
    return DiagnoseWaiting(pod, Container(), events, has_pulled_before);
  }
  if (next->state == State::kWaiting) {
    return DiagnoseWaiting(pod, *next, events, has_pulled_before);
  }
  if (next->name == kInitContainer) return {};
  return {.waits_for = "the init container " + next->name + " is running"};
}

bool IsNearerTheRoot(const Exit& fault, const Exit& other) {
  constexpr std::array kOrder = {Exit::NOT_PREPARED, Exit::OUT_OF_MEMORY,
                                 Exit::TIMED_OUT, Exit::LOST, Exit::PREEMPTED};
  return std::ranges::find(kOrder, fault.cause()) <
         std::ranges::find(kOrder, other.cause());
}

}  // namespace kriger::executor::kubernetes
