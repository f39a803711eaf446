#include "executor/kubernetes/attempt_pods.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "executor/endings.h"
#include "executor/kubernetes/names.h"
#include "executor/kubernetes/phrases.h"
#include "os/clock.h"
#include "supervisor/replica_note.h"

namespace kriger::executor::kubernetes {
namespace {

using internal::Exit;
using Errand = PodLink::Errand;
using State = Container::State;

// Surveys come quickly for this long after pods were placed, or a link broke.
constexpr absl::Duration kStartTime = absl::Minutes(1);
constexpr absl::Duration kBreakTime = absl::Seconds(10);
// Most pods start without a look at the events.
constexpr absl::Duration kUsualWait = absl::Seconds(2);
// For the containers to end, and the kubelet to say how, after the Exit.
constexpr absl::Duration kAccountTime = absl::Seconds(20);
constexpr absl::Duration kUnreachableStopTime = absl::Minutes(1);
constexpr absl::Duration kStallTime = absl::Minutes(1);
// One may be a hiccup.
constexpr int kTellingFailures = 3;

bool Runs(const Pod* pod, const char* container) {
  return pod != nullptr && pod->Find(container, State::kRunning) != nullptr;
}

bool IsPlaced(const Pod* pod) { return pod != nullptr && !pod->node.empty(); }

bool HasStarted(const Pod* pod) {
  return Runs(pod, kInitContainer) ||
         (pod != nullptr &&
          pod->Find(kInitContainer, State::kTerminated) != nullptr);
}

bool HasFinished(const Pod* pod) {
  const Container* const trial =
      pod == nullptr ? nullptr : pod->Find(kTrialContainer, State::kTerminated);
  return trial != nullptr && trial->exit_code == 0;
}

// A pod whose status is not final yet.
bool MayTellMore(const Pod* pod) { return Runs(pod, kTrialContainer); }

// With cgroup v1 the kernel kills one process, and the supervisor ends well.
bool WasOutOfMemory(const Pod* pod) {
  const Container* const trial =
      pod == nullptr ? nullptr : pod->Find(kTrialContainer, State::kTerminated);
  return trial != nullptr && trial->remark.reason == "OOMKilled";
}

std::string LocationOf(const Pod* chief, const Workload& workload) {
  if (IsPlaced(chief)) return "pod " + chief->name + " on " + chief->node;
  return workload.jobs.empty() ? "" : "job " + workload.jobs.front().name;
}

}  // namespace

AttemptPods::AttemptPods(JobPtr job, std::string supervisor_path,
                         EngineEvents events)
    : job_(std::move(job)),
      supervisor_path_(std::move(supervisor_path)),
      events_(std::move(events)),
      kubectl_(job_->launch.placement()),
      groups_(GroupReplicas(job_->launch)),
      depot_(job_->launch, job_->folder,
             [this] { events_.journal_grew(job_->id()); }),
      replicas_(groups_.back().first + groups_.back().count) {
  int number = 0;
  for (Replica& replica : replicas_) {
    replica.bound_uid = os::ReadFile(BindingFile(number++)).value_or("");
  }
}

std::optional<JobState> AttemptPods::Update(const Workload& workload,
                                            const Surroundings& surroundings) {
  const std::lock_guard lock(mutex_);
  const Pods pods = Assign(workload);
  const int count = static_cast<int>(pods.size());
  JobState state{.location = LocationOf(pods.front(), workload)};
  bool lacks_job = false;
  bool wants_events = false;
  for (int number = 0; number < count; ++number) {
    // The cluster may clear its pod away while the others work on.
    if (number > 0 && replicas_[number].has_finished) continue;
    const std::optional<Diagnosis> found =
        Examine(number, pods[number], workload, surroundings);
    lacks_job |= !found;
    if (!found) continue;
    if (found->fault) {
      NoteFault(*found->fault);
      replicas_[number].fault = found->fault->cause();
    }
    if (state.reason.empty()) state.reason = found->waits_for;
    wants_events |= found->wants_events;
    replicas_[number].has_finished = HasFinished(pods[number]);
  }
  if (lacks_job && !fault_) return std::nullopt;
  NoteWait(pods, wants_events, surroundings.first_stall);
  // Until then the journal is empty, and so the whole trial is queued.
  const bool are_all_started = std::ranges::all_of(pods, HasStarted);
  for (int number = 0; number < count; ++number) {
    Link(number, pods[number], are_all_started);
  }
  if (std::optional<Exit> ending = Ending(pods)) {
    state.phase = JobState::Phase::kEnded;
    state.ending = *std::move(ending);
  } else if (Runs(pods.front(), kTrialContainer)) {
    state.phase = JobState::Phase::kRunning;
  }
  if (state.reason.empty()) state.reason = "its files are being sent";
  return state;
}

AttemptPods::Pods AttemptPods::Assign(const Workload& workload) const {
  Pods pods(replicas_.size());
  for (const Pod& pod : workload.pods) {
    const auto number = static_cast<size_t>(pod.replica);
    if (number >= pods.size()) continue;
    // One that has not begun may be replaced, as after a suspension.
    const std::string& uid = replicas_[number].bound_uid;
    if (uid.empty() ? !pod.is_deleted : uid == pod.uid) pods[number] = &pod;
  }
  return pods;
}

std::optional<Diagnosis> AttemptPods::Examine(
    int replica, const Pod* pod, const Workload& workload,
    const Surroundings& surroundings) const {
  if (pod != nullptr) {
    Diagnosis found =
        Diagnose(*pod, surroundings.events, surroundings.has_pulled_before);
    if (found.fault || !found.waits_for.empty()) return found;
    return ExamineLink(replicas_[replica], *pod);
  }
  if (!replicas_[replica].bound_uid.empty()) {
    return Diagnosis{.fault = MakeExit(Exit::PREEMPTED, "its pod was deleted")};
  }
  const auto group = std::ranges::find_if(
      groups_, [&](const auto& g) { return replica < g.first + g.count; });
  const auto job =
      std::ranges::find(workload.jobs, group->first, &BatchJob::first_replica);
  if (job == workload.jobs.end()) return std::nullopt;
  return Diagnose(*job, surroundings.events);
}

Diagnosis AttemptPods::ExamineLink(const Replica& replica,
                                   const Pod& pod) const {
  if (replica.link == nullptr) return {};
  const PodLink::Health health = replica.link->health();
  if (health.failures < kTellingFailures) return {};
  const std::string complaint = absl::StrCat("cannot reach the pod ", pod.name,
                                             ": ", health.error.message());
  if (replica.link->errand() == Errand::kSendSupervisor &&
      Mentions(complaint, {"is forbidden", "denied the request"})) {
    return {.fault = MakeExit(Exit::NOT_PREPARED, complaint)};
  }
  // The order cannot be delivered, but the pod can be deleted.
  if (os::Uptime() > health.failing_since + kUnreachableStopTime &&
      !job_->folder.StopOrders().empty()) {
    return {.fault = MakeExit(Exit::LOST, complaint)};
  }
  return {.waits_for = complaint};
}

void AttemptPods::NoteFault(const Exit& fault) {
  if (!fault_) fault_seen_at_ = os::Uptime();
  if (!fault_ || IsNearerTheRoot(fault, *fault_)) fault_ = fault;
}

void AttemptPods::NoteWait(const Pods& pods, bool wants_events,
                           absl::Duration first_stall) {
  const absl::Duration now = os::Uptime();
  const auto keep_since = [&](std::atomic<absl::Duration>& since, bool holds) {
    since = holds ? std::min(since.load(), now) : absl::InfiniteDuration();
  };
  const bool are_all_placed = std::ranges::all_of(pods, IsPlaced);
  keep_since(puzzled_since_, wants_events);
  keep_since(stalled_since_, !are_all_placed &&
                                 std::ranges::any_of(pods, IsPlaced) &&
                                 replicas_.front().bound_uid.empty());
  // Two attempts that each hold a part of what they need would wait for ever.
  if (const absl::Duration since = stalled_since_;
      first_stall < since && now > since + kStallTime) {
    NoteFault(MakeExit(Exit::PREEMPTED,
                       "only some of its pods found room, which an earlier "
                       "trial waits for too"));
  }
  if (!are_all_placed) {
    placed_at_.reset();
  } else if (!placed_at_) {
    placed_at_ = now;
  }
  const bool are_all_running = std::ranges::all_of(
      pods, [](const Pod* pod) { return Runs(pod, kTrialContainer); });
  absl::Duration until = absl::ZeroDuration();
  if (placed_at_ && !are_all_running) until = *placed_at_ + kStartTime;
  for (const Replica& replica : replicas_) {
    if (replica.link == nullptr) continue;
    if (const auto health = replica.link->health(); health.failures > 0) {
      until = std::max(until, health.failing_since + kBreakTime);
    }
  }
  eventful_until_ = until;
}

void AttemptPods::Link(int number, const Pod* pod, bool are_all_started) {
  Replica& replica = replicas_[number];
  const bool relays = Runs(pod, kTrialContainer);
  if (is_disconnected_ || pod == nullptr ||
      !(relays || (are_all_started && Runs(pod, kInitContainer)))) {
    replica.link.reset();
    return;
  }
  const Errand errand = relays ? Errand::kRelay : Errand::kSendSupervisor;
  if (replica.link != nullptr && replica.link->errand() == errand &&
      replica.linked_uid == pod->uid) {
    return;
  }
  replica.link.reset();
  if (relays && replica.bound_uid.empty()) {
    // On a full disk, the next survey tries again.
    if (!os::ReplaceFile(BindingFile(number), pod->uid,
                         os::Durability::kSurvivesKill)
             .ok()) {
      return;
    }
    replica.bound_uid = pod->uid;
  }
  replica.linked_uid = pod->uid;
  replica.link = std::make_unique<PodLink>(PodLink::Task{
      .errand = errand,
      .kubectl = kubectl_,
      .pod = pod->name,
      .replica = number,
      .attempt_id = job_->id(),
      .supervisor_path = supervisor_path_,
      .depot = &depot_,
      .on_trouble = [this] { events_.state_changed(job_->id()); }});
}

std::optional<Exit> AttemptPods::Ending(const Pods& pods) {
  const absl::Duration now = os::Uptime();
  const Pod* const chief = pods.front();
  if (job_->has_exited || HasFinished(chief)) {
    exit_seen_at_ = exit_seen_at_.value_or(now);
    if (std::ranges::any_of(pods, WasOutOfMemory)) {
      NoteFault(MakeExit(Exit::OUT_OF_MEMORY, "its pod was OOMKilled"));
    }
    if (!fault_ && std::ranges::any_of(pods, MayTellMore) &&
        now < *exit_seen_at_ + kAccountTime) {
      return std::nullopt;
    }
    return fault_.value_or(Exit());
  }
  if (!fault_) return std::nullopt;
  const Replica& first = replicas_.front();
  if (first.link == nullptr || !Runs(chief, kTrialContainer) ||
      (first.fault && !IsWindingDown(0, chief))) {
    return fault_;
  }
  // The chief may yet send a checkpoint, or have the trial's result already.
  for (int number = 1; number < std::ssize(pods); ++number) {
    if (replicas_[number].fault && !IsWindingDown(number, pods[number])) {
      AnnounceDeath(number);
    }
  }
  const PodLink::Health health = first.link->health();
  if (health.failures < kTellingFailures ||
      now < health.failing_since + kBreakTime) {
    return std::nullopt;
  }
  return chief->is_deleted ? LoseNode(*chief) : *fault_;
}

bool AttemptPods::IsWindingDown(int number, const Pod* pod) const {
  return replicas_[number].fault == Exit::PREEMPTED &&
         Runs(pod, kTrialContainer) &&
         os::Uptime() < fault_seen_at_ + TerminationGrace(job_->launch);
}

// Writes the last note that the replica cannot. Its cause is LOST, which leaves
// the last word to `fault_`. On a full disk, the next survey tries again.
void AttemptPods::AnnounceDeath(int number) {
  using supervisor::ReplicaNote;
  const std::string name = ReplicaNote::NameOf(number);
  ReplicaNote note =
      ReplicaNote::Parse(os::ReadFile(job_->folder.note(name)).value_or(""))
          .value_or(ReplicaNote());
  if (note.phase == ReplicaNote::Phase::kEnded) return;
  note.phase = ReplicaNote::Phase::kEnded;
  note.fault = MakeExit(Exit::LOST, "its pod has ended");
  note.fault_time = absl::Now();
  if (job_->folder.WriteNote(name, note.Serialize()).ok()) depot_.Nudge();
}

// Its pod would stay Terminating for ever.
Exit AttemptPods::LoseNode(const Pod& pod) {
  has_lost_node_ = true;
  return MakeExit(Exit::LOST, "the node " + pod.node + " does not answer");
}

bool AttemptPods::IsEventful() const {
  return os::Uptime() < eventful_until_.load();
}

bool AttemptPods::WantsEvents() const {
  return os::Uptime() > puzzled_since_.load() + kUsualWait;
}

void AttemptPods::Disconnect() {
  const std::lock_guard lock(mutex_);
  is_disconnected_ = true;
  for (Replica& replica : replicas_) replica.link.reset();
}

void AttemptPods::Close() {
  Disconnect();
  depot_.Close();
}

std::string AttemptPods::BindingFile(int replica) const {
  return absl::StrCat(job_->folder.path(), "/pod-", replica);
}

}  // namespace kriger::executor::kubernetes
