#ifndef KRIGER_TUNER_LAUNCH_COMMITTER_H_
#define KRIGER_TUNER_LAUNCH_COMMITTER_H_

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tuner/agenda.h"
#include "tuner/launcher.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Finds trials for reserved attempts and commits them, on a thread for each
// study, so that a slow model holds up no other study. It then puts the study
// on the agenda. Only the scheduler's thread calls it.
class LaunchCommitter {
 public:
  struct Outcome {
    std::shared_ptr<LiveStudy> study;
    absl::Status status;
    // The attempts that got no trial, and still hold their room.
    std::vector<std::string> unused;
  };

  LaunchCommitter(Agenda& agenda, const Launcher& launcher)
      : agenda_(agenda), launcher_(launcher) {}

  void Add(const std::shared_ptr<LiveStudy>& study, std::string attempt_id);
  // The study's attempts whose outcome has not been taken.
  int64_t Reserved(const LiveStudy& study) const;

  // Begins on what has been added. A study's attempts share one suggestion and
  // one sync; those added meanwhile wait for a later call.
  void Begin();
  std::vector<Outcome> TakeOutcomes();

 private:
  struct Work {
    std::shared_ptr<LiveStudy> study;
    std::vector<std::string> waiting;
    std::vector<std::string> begun;
    // How many of `begun` got a trial.
    std::future<absl::StatusOr<size_t>> used;
    std::jthread thread;
  };

  Agenda& agenda_;
  const Launcher& launcher_;
  // By the study's key.
  std::map<int64_t, Work> work_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_LAUNCH_COMMITTER_H_
