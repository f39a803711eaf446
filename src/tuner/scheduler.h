#ifndef KRIGER_TUNER_SCHEDULER_H_
#define KRIGER_TUNER_SCHEDULER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "executor/executor.h"
#include "tuner/agenda.h"
#include "tuner/launch_committer.h"
#include "tuner/launcher.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// The thread that keeps studies running: it brings the executor in line with
// what the store says should run, and the store with what has happened. It
// keeps nothing that cannot be found again, so recovery is an ordinary round.
class Scheduler {
 public:
  // `unfinished` is every study that is ACTIVE or STOPPING.
  Scheduler(Agenda& agenda, const Launcher& launcher,
            executor::Executor& executor,
            const std::vector<std::shared_ptr<LiveStudy>>& unfinished);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  // Ends the thread. Trials run on.
  ~Scheduler();

 private:
  using StudyPtr = std::shared_ptr<LiveStudy>;

  struct Watched {
    StudyPtr study;
    int64_t trial_id = 0;
    bool has_news = true;
    // Of the latest stop order that the executor has taken.
    std::optional<absl::Duration> stop_delay;
  };

  void Run();
  void Round(const Agenda::Work& work);

  // Everything for a study but its launches.
  absl::Status Tend(const StudyPtr& study);
  // These need the study's lock.
  Watched& Watch(const StudyPtr& study, int64_t trial_id);
  absl::Status Collect(Watched& watched);
  absl::Status DeliverStop(Watched& watched);
  void Release(const std::string& attempt_id);

  // Frees the room that finished commits have left unused, adds their studies
  // to `to_tend`, and gives the keys of those whose commit failed.
  std::set<int64_t> ReviewCommits(std::map<int64_t, StudyPtr>& to_tend);
  // Reserves room until no study wants or gets more, and has trials found for
  // it. A later round starts them, as it does after a restart.
  void LaunchAll(const std::vector<StudyPtr>& studies);
  // Shows what holds the study up, if anything, and arranges the next try.
  void NoteOutcome(const StudyPtr& study, const absl::Status& status);
  // Ends an attempt that no trial owns, which a crash can leave behind.
  void ClearStray(const std::string& attempt_id);

  Agenda& agenda_;
  const Launcher& launcher_;
  executor::Executor& executor_;
  LaunchCommitter committer_{agenda_, launcher_};
  // By attempt id.
  std::map<std::string, Watched> watched_;
  // By key: the studies that wait for an attempt to end.
  std::map<int64_t, StudyPtr> waiting_for_room_;
  std::thread thread_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_SCHEDULER_H_
