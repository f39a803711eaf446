// When a study ends, and how it starts again. All need the study's lock.

#ifndef KRIGER_TUNER_STUDY_ENDING_H_
#define KRIGER_TUNER_STUDY_ENDING_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "tuner/draft.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Moves the study on if its trials call for that: to STOPPING when too many
// have failed or its time is up, and to its end when none is left to wait for.
absl::Status Settle(LiveStudy& study);

// Cancels the trials that are back in the queue, but break a constraint that
// was added while they ran.
absl::Status CancelForbidden(LiveStudy& study);

// Whether so many of the job's first trials have crashed that no more should
// start until a running one has shown that the script can work.
bool SuspectsScript(const LiveStudy& study);

// Whether any trial has run well enough to give a result.
bool HasAnyResult(const LiveStudy& study);

// Why no new trial can be made: a stopping condition is met, or the budget or
// the space is used up.
std::string UsedUpReason(const LiveStudy& study);

// Ends the running trials, to be rerun later. `final_state` follows.
void BeginStop(v1::Study::State final_state, const std::string& reason,
               Draft& draft);

// Makes the study ACTIVE, with a clean slate of failures.
void Reactivate(Draft& draft);

// Makes an ended study ACTIVE until its confirmations have run. It makes no
// other trial meanwhile, and then ends as it had.
void BeginConfirming(Draft& draft);

// New work restarts a study that had ended by itself. One that the user has
// stopped waits for the user.
void ReactivateIfEndedByItself(Draft& draft);

absl::Status CheckBudget(const LiveStudy& study, int64_t more_trials);
// Whether maxTrials can be set so, with `counted` trials against it.
absl::Status CheckNewBudget(const LiveStudy& study, int max_trials,
                            int64_t counted);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_STUDY_ENDING_H_
