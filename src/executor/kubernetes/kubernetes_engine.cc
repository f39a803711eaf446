#include "executor/kubernetes/kubernetes_engine.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "executor/engine_tools.h"
#include "executor/kubernetes/attempt_pods.h"
#include "executor/kubernetes/checks.h"
#include "executor/kubernetes/kubectl.h"
#include "executor/kubernetes/listing.h"
#include "executor/kubernetes/manifest.h"
#include "executor/kubernetes/names.h"
#include "executor/kubernetes/phrases.h"
#include "os/clock.h"

namespace kriger::executor {
namespace kubernetes {
namespace {

constexpr absl::Duration kCalmInterval = absl::Seconds(5);
constexpr absl::Duration kUrgentInterval = absl::Milliseconds(700);
constexpr absl::Duration kEventsInterval = absl::Seconds(3);
// A pod that is still there after this long is dropped from the API server.
constexpr absl::Duration kDeletionTime = absl::Seconds(20);
constexpr absl::Duration kDeletionPause = absl::Milliseconds(200);

// Events have no labels. These are the many that never explain a wait.
constexpr char kTellingEvents[] =
    "--field-selector=reason!=SuccessfulCreate,reason!=Scheduled,"
    "reason!=FailedScheduling,reason!=Pulled,reason!=Created,reason!=Started,"
    "reason!=Killing,reason!=Completed";

using AttemptPtr = std::shared_ptr<AttemptPods>;

// Marks a job of which the cluster has taken nothing. It could not be asked to
// remove that, either.
std::string RefusalMark(const Job& job) {
  return job.folder.path() + "/refused";
}

class KubernetesEngine final : public Engine {
 public:
  explicit KubernetesEngine(std::string supervisor_path)
      : supervisor_path_(std::move(supervisor_path)) {}

  Traits traits() const override {
    return {.name = "Kubernetes", .journals = Traits::Journals::kAnnounced};
  }

  void Connect(EngineEvents events) override { events_ = std::move(events); }

  void Disconnect() override {
    runner_.CutShort();
    std::unique_lock lock(mutex_);
    const std::map<std::string, AttemptPtr> attempts = attempts_;
    lock.unlock();
    for (const auto& [id, attempt] : attempts) attempt->Disconnect();
  }

  void Hold(const JobPtr& job) override {
    auto attempt =
        std::make_shared<AttemptPods>(job, supervisor_path_, events_);
    const std::lock_guard lock(mutex_);
    attempts_.emplace(job->id(), std::move(attempt));
  }

  void Nudge(const std::string& id) override {
    if (const AttemptPtr attempt = Find(id)) attempt->Nudge();
  }

  void Forget(const std::string& id) override {
    const AttemptPtr outlives_lock = Find(id);
    const std::lock_guard lock(mutex_);
    attempts_.erase(id);
  }

  std::string ClusterOf(const Job& job) const override {
    return Kubectl(job.launch.placement()).Identity();
  }

  absl::Duration SurveyInterval(const Job& job, bool is_urgent) const override {
    const absl::Duration calm = job.spec().has_poll_interval()
                                    ? ToDuration(job.spec().poll_interval())
                                    : kCalmInterval;
    const AttemptPtr attempt = Find(job.id());
    return is_urgent || (attempt != nullptr && attempt->IsEventful())
               ? std::min(calm, kUrgentInterval)
               : calm;
  }

  absl::StatusOr<std::vector<std::string>> Check(
      const internal::Launch& launch) override {
    return CheckLaunch(runner_, launch);
  }

  absl::Status Submit(const JobPtr& job) override;
  absl::StatusOr<JobStates> Survey(const std::vector<JobPtr>& jobs) override;
  absl::Status Remove(const JobPtr& job) override;

 private:
  // What is remembered of a cluster. Only its survey uses it.
  struct Cluster {
    Events events;
    absl::Duration events_read_at = -absl::InfiniteDuration();
    std::set<std::string> pulled_images;
  };

  AttemptPtr Find(const std::string& id) const {
    const std::lock_guard lock(mutex_);
    const auto found = attempts_.find(id);
    return found == attempts_.end() ? nullptr : found->second;
  }

  Cluster& ClusterFor(const Kubectl& kubectl) {
    const std::lock_guard lock(mutex_);
    return clusters_[kubectl.Identity()];
  }

  void RefreshEvents(const Kubectl& kubectl, Cluster& cluster) const;

  const std::string supervisor_path_;
  const ProgramRunner runner_;
  EngineEvents events_;
  mutable std::mutex mutex_;
  std::map<std::string, AttemptPtr> attempts_;
  std::map<std::string, Cluster> clusters_;
};

absl::Status KubernetesEngine::Submit(const JobPtr& job) {
  ASSIGN_OR_RETURN(const std::vector<Json> manifests, MakeJobs(job->launch));
  const Kubectl kubectl = Kubectl(job->launch.placement())
                              .WithVariable(kSubmitsVariable, job->id());
  for (const Json& manifest : manifests) {
    // Check has validated them, at the cost of fetching the schema.
    absl::Status status =
        kubectl
            .Ask(runner_, {"create", "--validate=false", "--filename=-"},
                 AsStream({manifest}))
            .status();
    if (status.ok() || Mentions(status.message(), {"(AlreadyExists)"}))
      continue;
    if (!absl::IsUnavailable(status) && &manifest == &manifests.front()) {
      os::ReplaceFile(RefusalMark(*job), "", os::Durability::kSurvivesKill)
          .IgnoreError();
    }
    return status;
  }
  return absl::OkStatus();
}

void KubernetesEngine::RefreshEvents(const Kubectl& kubectl,
                                     Cluster& cluster) const {
  if (os::Uptime() < cluster.events_read_at + kEventsInterval) return;
  // The user may lack the right.
  cluster.events = ReadEvents(
      kubectl.Ask(runner_, {"get", "events", kTellingEvents, "--output=json"})
          .value_or(""));
  cluster.events_read_at = os::Uptime();
}

absl::StatusOr<JobStates> KubernetesEngine::Survey(
    const std::vector<JobPtr>& jobs) {
  JobStates states;
  if (jobs.empty()) return states;
  const Kubectl kubectl(jobs.back()->launch.placement());
  ASSIGN_OR_RETURN(
      const std::string listing,
      kubectl.Ask(runner_, {"get", "jobs.batch,pods", "--output=json",
                            absl::StrCat("--selector=", kAttemptLabel)}));
  ASSIGN_OR_RETURN(auto workloads, ReadWorkloads(listing));
  Cluster& cluster = ClusterFor(kubectl);
  absl::Duration first_stall = absl::InfiniteDuration();
  std::vector<std::pair<JobPtr, AttemptPtr>> held;
  for (const JobPtr& job : jobs) {
    const AttemptPtr attempt = Find(job->id());
    if (attempt == nullptr) continue;
    if (attempt->WantsEvents()) RefreshEvents(kubectl, cluster);
    first_stall = std::min(first_stall, attempt->stalled_since());
    held.emplace_back(job, attempt);
  }
  for (const auto& [job, attempt] : held) {
    const std::string& image = job->launch.image();
    std::optional<JobState> state = attempt->Update(
        workloads[job->id()],
        {.events = cluster.events,
         .has_pulled_before = cluster.pulled_images.contains(image),
         .first_stall = first_stall});
    if (!state) continue;
    if (state->phase == JobState::Phase::kRunning) {
      cluster.pulled_images.insert(image);
    }
    states[job->id()] = *std::move(state);
  }
  return states;
}

absl::Status KubernetesEngine::Remove(const JobPtr& job) {
  const AttemptPtr attempt = Find(job->id());
  if (attempt != nullptr) attempt->Close();
  if (os::Exists(RefusalMark(*job))) return absl::OkStatus();
  const Kubectl kubectl(job->launch.placement());
  const absl::Duration force_at = attempt != nullptr && attempt->has_lost_node()
                                      ? absl::ZeroDuration()
                                      : os::Uptime() + kDeletionTime;
  // kubectl's own wait would need the right to watch. And a Job may create a
  // pod as it goes.
  for (int round = 0;; ++round) {
    const bool is_forced = os::Uptime() > force_at;
    ASSIGN_OR_RETURN(
        const std::string deleted,
        kubectl.Ask(
            runner_,
            {"delete", "jobs.batch,pods", "--wait=false", "--output=name",
             "--ignore-not-found", is_forced ? "--force" : "--now",
             absl::StrCat("--selector=", kAttemptLabel, "=", job->id())}));
    // Only someone else's finalizer can keep it now.
    if (!absl::StrContains(deleted, '/') || (is_forced && round > 5)) {
      return absl::OkStatus();
    }
    absl::SleepFor(kDeletionPause * std::min(round + 1, 5));
  }
}

}  // namespace
}  // namespace kubernetes

std::shared_ptr<Engine> MakeKubernetesEngine(std::string supervisor_path) {
  return std::make_shared<kubernetes::KubernetesEngine>(
      std::move(supervisor_path));
}

}  // namespace kriger::executor
