// What the end of an attempt means for its trial.

#ifndef KRIGER_TUNER_ATTEMPT_ENDING_H_
#define KRIGER_TUNER_ATTEMPT_ENDING_H_

#include <cstdint>
#include <string>

#include "kriger/internal/attempt.pb.h"
#include "tuner/draft.h"

namespace kriger::tuner {

// The supervisor has recorded this exit.
void EndAttempt(int64_t id, const internal::Exit& exit, Draft& draft);

// The attempt is gone through no fault of the trial, which runs again unless
// that has happened too often or it was being ended anyway.
void LoseAttempt(int64_t id, const std::string& how, Draft& draft);

// Whether a trial that was told to stop has trained for as long as trials
// usually do all the same. Its result is then as good as any.
bool RanOnToItsEnd(const LiveStudy& study, int64_t id);

// Scripts often leave by an exception when told to stop, so that is no failure.
// But it may mean that no model was saved, so the reason mentions it.
void NoteFailureAfterVerdict(const std::string& failure, TrialRecord& record);

// If Kriger was ending the attempt, ends or requeues the trial as it meant to,
// and returns true.
bool CarryOutIntent(int64_t id, Draft& draft);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_ATTEMPT_ENDING_H_
