#include "executor/engine_executor.h"

#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "executor/attempt_watcher.h"
#include "executor/job_files.h"
#include "executor/job_tracker.h"
#include "os/log.h"
#include "supervisor/journal.h"

namespace kriger::executor {
namespace {

using internal::Launch;
using Journals = Engine::Traits::Journals;

// inotify does not see what other machines write.
constexpr absl::Duration kRemoteJournalInterval = absl::Seconds(1);

class EngineExecutor final : public Executor {
 public:
  EngineExecutor(std::shared_ptr<Engine> engine, std::string attempts_dir,
                 Notify notify)
      : engine_(std::move(engine)),
        journals_(engine_->traits().journals),
        attempts_dir_(std::move(attempts_dir)),
        notify_(std::move(notify)),
        tracker_(*engine_, notify_) {
    engine_->Connect(
        {.journal_grew = notify_,
         .state_changed = [this](const auto& id) { tracker_.Hasten(id); }});
    for (const std::string& id : JobFiles::ListIds(attempts_dir_)) {
      const JobFiles files(attempts_dir_, id);
      absl::StatusOr<Launch> launch = files.ReadLaunch();
      // A power cut can damage it only before it has been submitted.
      if (absl::IsDataLoss(launch.status()) && !files.MayBeSubmitted()) {
        files.Remove().IgnoreError();
        continue;
      }
      const absl::Status status =
          launch.ok() ? Track(*std::move(launch), files) : launch.status();
      if (!status.ok()) os::Log(status.message());
    }
  }

  absl::StatusOr<std::vector<std::string>> Check(
      const Launch& launch) override {
    return engine_->Check(launch);
  }

  absl::Status Reserve(const Launch& launch) override {
    if (tracker_.Find(launch.attempt_id())) return absl::OkStatus();
    return engine_->Reserve(launch);
  }

  absl::Status Start(const Launch& launch) override {
    const std::lock_guard lock(start_mutex_);
    if (tracker_.Find(launch.attempt_id())) return absl::OkStatus();
    const JobFiles files(attempts_dir_, launch.attempt_id());
    ASSIGN_OR_RETURN(Launch admitted, engine_->Admit(launch));
    RETURN_IF_ERROR(files.Create(admitted));
    RETURN_IF_ERROR(Track(std::move(admitted), files));
    notify_(launch.attempt_id());
    return absl::OkStatus();
  }

  absl::StatusOr<Progress> Poll(const std::string& id,
                                int64_t offset) override {
    // Asked first: only the journal of an attempt that is over is final.
    const std::optional<JobTracker::View> view = tracker_.Find(id);
    if (!view) return Progress{.next_offset = offset};
    ASSIGN_OR_RETURN(
        supervisor::JournalPart part,
        supervisor::ReadJournal(view->job->folder.journal(), offset));
    Progress progress{.phase = Progress::Phase::kRunning,
                      .entries = std::move(part.entries),
                      .next_offset = part.next_offset,
                      .location = view->location};
    if (part.next_offset > 0) {
      tracker_.NoteJournal(id, part.complete);
      std::string location = engine_->Locate(*view->job);
      if (!location.empty()) progress.location = std::move(location);
    } else {
      progress.waits_for = view->waits_for;
    }
    // The tracker has the last word on the Exit.
    if (part.complete && !progress.entries.empty()) progress.entries.pop_back();
    if (part.more) {
      notify_(id);
    } else if (view->ending) {
      *progress.entries.emplace_back().mutable_exit() = *view->ending;
      progress.phase = Progress::Phase::kExited;
    }
    return progress;
  }

  absl::Status Stop(const std::string& id,
                    const internal::StopOrder& order) override {
    const std::optional<JobTracker::View> view = tracker_.Find(id);
    if (!view || view->ending) return absl::OkStatus();
    const absl::Status written =
        view->job->folder.OrderStop(ToDuration(order.delay()));
    tracker_.NoteStop(id);
    engine_->Nudge(id);
    // Without the folder, only the engine can end the job.
    return absl::IsNotFound(written) ? absl::OkStatus() : written;
  }

  void Answer(const std::string& id, const std::string& request_id,
              bool should_stop) override {
    const std::optional<JobTracker::View> view = tracker_.Find(id);
    if (!view) return;
    // The script waits only a moment for it, and a stop order follows.
    view->job->folder
        .WriteNote(supervisor::kAnswerNote,
                   absl::StrCat(request_id, should_stop ? " stop" : " go"))
        .IgnoreError();
    engine_->Nudge(id);
  }

  absl::Status Release(const std::string& id) override {
    const absl::Status status = tracker_.Drop(id);
    if (absl::IsFailedPrecondition(status) && tracker_.Find(id)) return status;
    engine_->Forget(id);
    const std::lock_guard lock(watcher_mutex_);
    if (watcher_ != nullptr) watcher_->Forget(id);
    return status;
  }

  std::vector<std::string> Attempts() override { return tracker_.Ids(); }

 private:
  absl::Status Track(Launch launch, const JobFiles& files) {
    if (journals_ != Journals::kAnnounced) {
      const std::lock_guard lock(watcher_mutex_);
      if (watcher_ == nullptr) {
        ASSIGN_OR_RETURN(watcher_, AttemptWatcher::Start(notify_));
      }
      watcher_->WatchJournal(launch.attempt_id(), files.folder().path(),
                             journals_ == Journals::kWrittenElsewhere
                                 ? kRemoteJournalInterval
                                 : absl::InfiniteDuration());
    }
    tracker_.Add(std::move(launch), files);
    return absl::OkStatus();
  }

  const std::shared_ptr<Engine> engine_;
  const Journals journals_;
  const std::string attempts_dir_;
  const Notify notify_;
  std::mutex start_mutex_;
  std::mutex watcher_mutex_;
  std::unique_ptr<AttemptWatcher> watcher_;
  JobTracker tracker_;
};

}  // namespace

std::unique_ptr<Executor> MakeEngineExecutor(std::shared_ptr<Engine> engine,
                                             std::string attempts_dir,
                                             Notify notify) {
  return std::make_unique<EngineExecutor>(
      std::move(engine), std::move(attempts_dir), std::move(notify));
}

}  // namespace kriger::executor
