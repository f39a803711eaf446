#include "executor/worker/worker_engine.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "executor/worker/roster.h"
#include "executor/worker/terms.h"
#include "os/clock.h"

namespace kriger::executor {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(200);
// A tick that is later than this shows that the server itself has stalled.
constexpr absl::Duration kStall = absl::Seconds(1);
constexpr size_t kMaxTextBytes = 300;

absl::Status CheckRequest(const internal::CheckInRequest& request) {
  const internal::Worker& worker = request.worker();
  const absl::Duration lease = ToDuration(worker.lease());
  const auto is_sound = [](const std::string& text) {
    return !text.empty() && text.size() <= kMaxTextBytes;
  };
  if (!is_sound(worker.id()) || !is_sound(worker.name()) ||
      request.refusal().size() > kMaxTextBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a worker needs an id and a name of up to ", kMaxTextBytes, " bytes"));
  }
  if (worker.slots() < 1 || worker.slots() > kMostSlots || worker.gpus() < 0 ||
      worker.gpus() > kMostSlots || worker.cores() < 0 ||
      worker.memory_bytes() < 0) {
    return absl::InvalidArgumentError(
        "a worker's slots, cores, memory or GPUs are out of range");
  }
  if (lease < kShortestLease || lease > kLongestLease) {
    return absl::InvalidArgumentError("a worker's lease is out of range");
  }
  return absl::OkStatus();
}

class RosterEngine final : public WorkerEngine {
 public:
  ~RosterEngine() override { Disconnect(); }

  Traits traits() const override {
    return {.name = "the workers", .journals = Traits::Journals::kAnnounced};
  }

  void Connect(EngineEvents events) override {
    roster_ = std::make_unique<Roster>(std::move(events));
  }

  void Disconnect() final {
    Lock lock(mutex_);
    is_disconnected_ = true;
    changed_.notify_all();
    lock.unlock();
    if (ticker_.joinable()) ticker_.join();
  }

  absl::Status Reserve(const internal::Launch& launch) override {
    const Lock lock(mutex_);
    return roster_->Reserve(launch);
  }

  void Hold(const JobPtr& job) override {
    const Lock lock(mutex_);
    roster_->Hold(job, os::Uptime());
    KeepTicking();
  }

  void Nudge(const std::string& attempt_id) override {
    const Lock lock(mutex_);
    roster_->Nudge(attempt_id);
  }

  void Forget(const std::string& attempt_id) override {
    const Lock lock(mutex_);
    roster_->Remove(attempt_id, os::Uptime());
  }

  std::string ClusterOf(const Job& /*job*/) const override { return ""; }

  // Every change is announced.
  absl::Duration SurveyInterval(const Job& /*job*/,
                                bool is_urgent) const override {
    return is_urgent ? absl::Milliseconds(200) : absl::Seconds(10);
  }

  absl::StatusOr<std::vector<std::string>> Check(
      const internal::Launch& launch) override {
    const Needs needs = Needs::Of(launch);
    const Lock lock(mutex_);
    const std::string why = roster_->WhyNoneCan(needs);
    if (why.empty()) return std::vector<std::string>();
    return std::vector{absl::StrCat(
        why, ", so trials wait until one does: start it with `kriger worker",
        needs.pool.empty() ? "" : " --pool " + ShellQuote(needs.pool), "`")};
  }

  absl::Status Submit(const JobPtr& job) override {
    const Lock lock(mutex_);
    roster_->Submit(job->id(), os::Uptime());
    KeepTicking();
    return absl::OkStatus();
  }

  absl::StatusOr<JobStates> Survey(const std::vector<JobPtr>& jobs) override {
    JobStates states;
    const Lock lock(mutex_);
    const absl::Duration now = os::Uptime();
    for (const JobPtr& job : jobs) {
      // An earlier server may have submitted it.
      roster_->Submit(job->id(), now);
      if (std::optional<JobState> state = roster_->StateOf(job->id())) {
        states[job->id()] = *std::move(state);
      }
    }
    KeepTicking();
    return states;
  }

  absl::Status Remove(const JobPtr& job) override {
    Lock lock(mutex_);
    const std::shared_ptr<Roster::Post> post = roster_->Find(job->id());
    roster_->Remove(job->id(), os::Uptime());
    lock.unlock();
    if (post != nullptr) post->depot.Close();
    return absl::OkStatus();
  }

  void CheckIn(const internal::CheckInRequest& request,
               Answer answer) override {
    Lock lock(mutex_);
    const absl::Status status =
        is_interrupted_ ? absl::UnavailableError("the server is ending")
                        : CheckRequest(request);
    if (!status.ok()) return answer(status);
    roster_->CheckIn(request, std::move(answer), os::Uptime());
    KeepTicking();
  }

  absl::StatusOr<internal::RelayReply> Relay(
      const internal::WorkerRelayRequest& request) override {
    Lock lock(mutex_);
    const std::shared_ptr<Roster::Post> post =
        roster_->Admit(request, os::Uptime());
    lock.unlock();
    if (post == nullptr) {
      internal::RelayReply reply;
      reply.set_is_dismissed(true);
      return reply;
    }
    auto reply = post->depot.Answer(request.request());
    if (reply.ok() && reply->is_complete()) {
      lock.lock();
      roster_->NoteComplete(request.attempt_id(), os::Uptime());
    }
    return reply;
  }

  void Interrupt() override {
    const Lock lock(mutex_);
    is_interrupted_ = true;
    roster_->AnswerAll();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Needs the lock.
  void KeepTicking() {
    if (is_disconnected_ || !std::exchange(is_resting_, false)) return;
    if (!ticker_.joinable()) ticker_ = std::thread([this] { Tick(); });
    changed_.notify_all();
  }

  void Tick() {
    pthread_setname_np(pthread_self(), "kriger-workers");
    Lock lock(mutex_);
    while (!is_disconnected_) {
      is_resting_ = roster_->is_empty();
      changed_.wait(lock, [this] { return !is_resting_ || is_disconnected_; });
      const absl::Duration before = os::Uptime();
      changed_.wait_for(lock, absl::ToChronoNanoseconds(kTick),
                        [this] { return is_disconnected_; });
      const absl::Duration now = os::Uptime();
      if (now - before > kStall) roster_->Excuse(now - before);
      if (!is_disconnected_ && !is_interrupted_) roster_->Tick(now);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unique_ptr<Roster> roster_;
  bool is_resting_ = true;
  bool is_interrupted_ = false;
  bool is_disconnected_ = false;
  std::thread ticker_;
};

}  // namespace

std::shared_ptr<WorkerEngine> MakeWorkerEngine() {
  return std::make_shared<RosterEngine>();
}

}  // namespace kriger::executor
