// What differs between the executors that hand attempts to another scheduler.
// engine_executor.h has all that they share.

#ifndef KRIGER_EXECUTOR_ENGINE_H_
#define KRIGER_EXECUTOR_ENGINE_H_

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"
#include "supervisor/attempt_folder.h"

namespace kriger::executor {

// An attempt as an engine sees it. Whatever the engine does, the chief's
// journal, the stop orders and the notes pass through `folder`.
struct Job {
  Job(internal::Launch whole, supervisor::AttemptFolder attempt_folder)
      : launch(std::move(whole)), folder(std::move(attempt_folder)) {}

  const std::string& id() const { return launch.attempt_id(); }
  const v1::ExecutorSpec& spec() const { return launch.placement().executor(); }
  // For the engine's programs.
  os::Environment environment() const {
    return os::ParseEnvironment(launch.placement().environment());
  }

  // With its placement, which the one in `folder` lacks.
  const internal::Launch launch;
  const supervisor::AttemptFolder folder;
  // The journal has its Exit.
  std::atomic<bool> has_exited = false;
};

using JobPtr = std::shared_ptr<const Job>;

struct JobState {
  enum class Phase { kQueued, kRunning, kEnded };

  Phase phase = Phase::kQueued;
  // What it waits for, in the engine's words. Shown until the journal begins.
  std::string reason;
  // As in v1::Attempt.
  std::string location;
  // For kEnded, the engine's account with its `detail`: PREEMPTED,
  // OUT_OF_MEMORY, TIMED_OUT, NOT_PREPARED for what no retry would mend, LOST
  // for anything else amiss, or ENDED with nothing to add. It counts only if
  // the journal has no Exit, or one that a signal may have caused.
  internal::Exit ending;
};

// By attempt id. A job that the engine does not know is left out.
using JobStates = std::map<std::string, JobState>;

// How an engine speaks up. They may be called from any thread, with any lock.
struct EngineEvents {
  // Its journal has grown.
  std::function<void(const std::string& attempt_id)> journal_grew;
  // A survey of its cluster would show something new.
  std::function<void(const std::string& attempt_id)> state_changed;
};

// Thread-safe. It keeps nothing that Hold and Survey cannot find again.
class Engine {
 public:
  struct Traits {
    // For messages, such as "Slurm".
    std::string name;
    // How the growth of a journal is noticed.
    enum class Journals { kWrittenHere, kWrittenElsewhere, kAnnounced };
    Journals journals = Journals::kWrittenHere;
  };

  virtual ~Engine() = default;

  virtual Traits traits() const = 0;

  // Called once, before any of the calls below.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): engines keep it.
  virtual void Connect(EngineEvents /*events*/) {}
  // Ends its threads and cuts its programs short. Jobs run on.
  virtual void Disconnect() {}

  // These are quick: the scheduler waits for them.

  // As in Executor.
  virtual absl::Status Reserve(const internal::Launch& /*launch*/) {
    return absl::OkStatus();
  }
  // The launch as it will be stored and run.
  virtual absl::StatusOr<internal::Launch> Admit(internal::Launch launch) {
    return launch;
  }
  // The job has been admitted, or found after a restart.
  virtual void Hold(const JobPtr& /*job*/) {}
  // Its folder has a new stop order or note.
  virtual void Nudge(const std::string& /*attempt_id*/) {}
  // Undoes Reserve and Hold.
  virtual void Forget(const std::string& /*attempt_id*/) {}
  // The location of a job that has begun, if that is known without a survey. A
  // short job may meet none.
  virtual std::string Locate(const Job& /*job*/) { return ""; }
  // Jobs with the same text share a survey.
  virtual std::string ClusterOf(const Job& job) const = 0;
  // The pause between two surveys. It is urgent while a job has just been
  // submitted, or its end waits for the engine's account.
  virtual absl::Duration SurveyInterval(const Job& job,
                                        bool is_urgent) const = 0;

  // These may take long, and run on threads of their own. UNAVAILABLE means
  // that the engine does not answer or is busy, and the call is repeated.

  // At submission: refuses what can never run, and gives warnings.
  virtual absl::StatusOr<std::vector<std::string>> Check(
      const internal::Launch& launch) = 0;
  // Starts the job's supervisors, or queues them. Any other error fails the
  // study. It is repeated only after a survey that has left the job out.
  virtual absl::Status Submit(const JobPtr& job) = 0;
  // One query for all these jobs of one cluster. A job that has exited must
  // soon be kEnded or left out. Every error counts as UNAVAILABLE.
  virtual absl::StatusOr<JobStates> Survey(const std::vector<JobPtr>& jobs) = 0;
  // Ends the job at once, if it is there, and leaves nothing of it in the
  // engine. The attempt ends once this succeeds; every error is retried.
  virtual absl::Status Remove(const JobPtr& job) = 0;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_ENGINE_H_
