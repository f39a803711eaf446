#ifndef KRIGER_EXECUTOR_JOB_TRACKER_H_
#define KRIGER_EXECUTOR_JOB_TRACKER_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/time/time.h"
#include "executor/engine.h"
#include "executor/executor.h"
#include "executor/job_files.h"

namespace kriger::executor {

// Takes jobs through an engine on threads of its own: submits each once,
// surveys their clusters, settles how they have ended, and removes them.
// Thread-safe, and it holds no lock while it calls the engine.
class JobTracker {
 public:
  struct View {
    JobPtr job;
    // Of a job that has not begun.
    std::string waits_for;
    std::string location;
    // Set once the attempt is over.
    std::optional<internal::Exit> ending;
  };

  JobTracker(Engine& engine, Notify notify);
  ~JobTracker();

  // Takes the job up at the stage that its files show.
  void Add(internal::Launch launch, const JobFiles& files);
  // Nothing for one that is unknown or has been dropped.
  std::optional<View> Find(const std::string& id);
  std::vector<std::string> Ids();

  // The journal has an entry; `is_complete` if it has its Exit.
  void NoteJournal(const std::string& id, bool is_complete);
  // A stop order has been written.
  void NoteStop(const std::string& id);
  // Has the job's cluster surveyed now.
  void Hasten(const std::string& id);

  // For a job that is over. Its files go once the engine has let go of it.
  absl::Status Drop(const std::string& id);

 private:
  enum class Stage {
    kToSubmit,
    // A submission has given no answer, so only a survey can tell.
    kUnsure,
    kSubmitted,
    // Its ending is settled.
    kToRemove,
    kRemoved,
  };

  // Times are readings of os::Uptime.
  struct Entry {
    std::shared_ptr<Job> job;
    JobFiles files;
    std::string cluster;
    int64_t serial = 0;
    absl::Duration calm_interval;
    absl::Duration urgent_interval;

    Stage stage = Stage::kToSubmit;
    absl::Duration stage_since;
    // A thread is at work on it.
    bool is_busy = false;
    int failures = 0;
    absl::Duration retry_at;
    JobState state;
    bool is_hastened = false;
    bool has_begun = false;
    std::optional<absl::Duration> exited_at;
    bool awaits_account = false;
    std::optional<absl::Duration> stopped_at;
    // Whether the stop has been checked for a job that never began.
    bool has_tried_cancel = false;
    std::optional<internal::Exit> ending;
    bool is_over = false;
    bool is_dropped = false;
  };
  using EntryPtr = std::shared_ptr<Entry>;

  struct Cluster {
    bool is_busy = false;
    absl::Duration surveyed_at = -absl::InfiniteDuration();
    // While it does not answer: since when, and what it says.
    std::optional<absl::Duration> silent_since;
    std::string complaint;
  };

  using Lock = std::unique_lock<std::mutex>;
  using Task = std::function<void(Lock&)>;

  // job_tracker.cc. From here on, all but Work need the lock.
  void Work();
  void Wake();
  // If none is due, lowers `next` to when one will be.
  Task TakeTask(absl::Duration& next);
  Task TakeJobTask(absl::Duration now, absl::Duration& next);
  Task TakeSurvey(absl::Duration now, absl::Duration& next);
  static absl::Duration SurveyDue(const Entry& entry, const Cluster& cluster,
                                  absl::Duration now);
  static void Enter(Stage stage, Entry& entry);

  // job_tasks.cc. They release the lock while they wait.
  void Submit(Entry& entry, Lock& lock);
  void Cancel(Entry& entry, Lock& lock);
  void ReadExit(Entry& entry, Lock& lock);
  void Remove(Entry& entry, Lock& lock);
  void Survey(const std::string& name, Lock& lock);
  void Review(Entry& entry, const JobState* state, Lock& lock);
  void NoteSilence(const std::vector<EntryPtr>& entries, Cluster& cluster,
                   const absl::Status& status);
  void Settle(internal::Exit ending, Entry& entry);

  Engine& engine_;
  const std::string engine_name_;
  const Notify notify_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, EntryPtr> entries_;
  std::map<std::string, Cluster> clusters_;
  int64_t serial_ = 0;
  int job_tasks_ = 0;
  int idle_threads_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_JOB_TRACKER_H_
