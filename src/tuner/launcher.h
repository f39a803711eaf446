#ifndef KRIGER_TUNER_LAUNCHER_H_
#define KRIGER_TUNER_LAUNCHER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "executor/executor.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"
#include "os/home.h"
#include "tuner/live_study.h"
#include "tuner/plans.h"

namespace kriger::tuner {

// Every attempt's token starts with this, and no other token does.
inline constexpr absl::string_view kAttemptTokenPrefix = "attempt-";

// Gets a study's trials to the executor, in three steps that a crash may part:
// room is reserved for an attempt, the attempt is committed with its trial, and
// then it is started. Room comes first, so that the trial's point is chosen on
// the latest results.
class Launcher {
 public:
  // `program_dir` holds the `kriger` program.
  Launcher(os::Home home, std::string program_dir, executor::Executor& executor)
      : home_(std::move(home)),
        program_dir_(std::move(program_dir)),
        executor_(executor) {}

  // What all of a study's launches are made from.
  struct Job {
    v1::StudyConfig config;
    internal::StudyRecord study;
    os::Environment environment;
    Plan plan;
  };

  // The launch of the trial's latest attempt.
  absl::StatusOr<internal::Launch> Describe(const Job& job,
                                            const TrialRecord& record) const;

  // Sets what clients see of that launch.
  absl::StatusOr<internal::Launch> Show(const Job& job,
                                        TrialRecord& record) const;

  // Reserves room for a new attempt and gives its id, if the study wants more
  // than the `reserved` that it has. An error says what the study waits for.
  // The caller of this and of Commit must not hold the study's lock.
  absl::StatusOr<std::optional<std::string>> Reserve(LiveStudy& study,
                                                     int64_t reserved) const;

  // Commits the study's next trials with these attempts, in order, and says how
  // many it could use. It takes as long as the model does.
  absl::StatusOr<size_t> Commit(
      LiveStudy& study, const std::vector<std::string>& attempt_ids) const;

  // Starts the committed attempt of a trial. Needs the study's lock.
  absl::Status Start(const LiveStudy& study, int64_t id) const;

  // Writes what has become of a trial at the end of its log.
  void LogOutcome(const LiveStudy& study, int64_t id) const;

 private:
  // Fills in what is kept in the study's files.
  absl::Status Load(Job& job) const;
  absl::StatusOr<Plan> PlanOf(const Job& job, const TrialRecord& record) const;
  absl::Status CheckDisks(const LiveStudy& study) const;

  const os::Home home_;
  const std::string program_dir_;
  executor::Executor& executor_;
};

// The status of a launch that waits for some attempt to end.
absl::Status NoRoom(absl::string_view reason);
bool IsWaitForRoom(const absl::Status& status);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_LAUNCHER_H_
