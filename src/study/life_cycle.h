// A trial's states and the moves between them. Nothing else sets a state.
//
//   QUEUED --StartAttempt--> RUNNING --EndTrial--> SUCCEEDED, STOPPED,
//     ^  ^------Requeue--------'                   FAILED or CANCELLED
//     '---------------------------Retry----------------'
//
// EndTrial also takes a QUEUED trial, which was cancelled or told its result.

#ifndef KRIGER_STUDY_LIFE_CYCLE_H_
#define KRIGER_STUDY_LIFE_CYCLE_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "kriger/internal/records.pb.h"
#include "kriger/v1/study.pb.h"
#include "study/measurements.h"
#include "study/objective.h"
#include "study/values.h"

namespace kriger {

using internal::TrialRecord;

inline bool HasEnded(const v1::Trial& trial) {
  return trial.state() != v1::Trial::QUEUED &&
         trial.state() != v1::Trial::RUNNING;
}

inline bool HasEnded(const v1::Study& study) {
  return study.state() != v1::Study::ACTIVE &&
         study.state() != v1::Study::STOPPING;
}

// Whether an executor is running the trial, rather than a client or nobody.
inline bool IsLaunched(const TrialRecord& record) {
  return !record.run().attempt_id().empty();
}

// Whether the trial has had an attempt since it was made or retried.
inline bool HasCountedAttempt(const TrialRecord& record) {
  return record.trial().attempts_size() > record.forgotten_attempts();
}

// Whether the trial failed in a way that a bug in the job would explain.
inline bool Crashed(const TrialRecord& record) {
  return record.blame() == TrialRecord::CRASH ||
         record.blame() == TrialRecord::COMMAND;
}

// How a trial ends.
struct Ending {
  v1::Trial::State state = v1::Trial::SUCCEEDED;
  std::string reason;
  TrialRecord::Blame blame = TrialRecord::BLAME_UNSPECIFIED;
};

// `intended`, a success or an early stop, if the measurements give a finite
// objective; otherwise the failure that says what they give instead.
Ending RequireObjective(const Objective& objective,
                        const Measurements& measurements, Ending intended = {});

// For a value that is NaN or infinite.
std::string DivergenceReason(const Objective& objective,
                             const Series::Sample& sample);

// A QUEUED trial of `study`, whose config has this seed.
TrialRecord NewTrial(const v1::Study& study, int64_t study_seed, int64_t id,
                     const ParamMap& params, v1::Trial::Origin origin,
                     absl::Time now);

// `executor` is empty for an asked trial.
void StartAttempt(const std::string& executor, absl::Time now,
                  TrialRecord& record);

// Takes back the Requeue of a trial whose client has turned out to be alive.
void ResumeAttempt(TrialRecord& record);

void Requeue(const std::string& reason, absl::Time now, TrialRecord& record);

// The record's metrics must be final.
void EndTrial(const Ending& ending, int64_t end_order, absl::Time now,
              TrialRecord& record);

// Sets an ended trial's results aside. It keeps its id, parameters and folder.
void Retry(TrialRecord& record);

}  // namespace kriger

#endif  // KRIGER_STUDY_LIFE_CYCLE_H_
