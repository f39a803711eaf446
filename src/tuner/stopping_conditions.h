// A study's studyStoppingConfig. All need the study's lock.

#ifndef KRIGER_TUNER_STOPPING_CONDITIONS_H_
#define KRIGER_TUNER_STOPPING_CONDITIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/v1/service.pb.h"
#include "tuner/draft.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// When an ACTIVE study's maxDuration is used up; never for any other.
absl::Time Deadline(const LiveStudy& study);

// The condition that holds, if any. While one does, no new trial is made.
v1::Study::StoppingCondition MetCondition(const LiveStudy& study);

// Whether running trials are to be interrupted now, rather than waited for.
bool MustEndNow(const LiveStudy& study);

// That condition in words and numbers.
std::string ConditionText(const LiveStudy& study,
                          v1::Study::StoppingCondition condition);

// For a study that becomes ACTIVE again: its clock has stood since it ended.
void RestartClock(Draft& draft);

// Takes the request's maxDuration, and sets aside a target or a lack of
// progress that has completed the study. Says whether the study may now have
// more to do.
absl::StatusOr<bool> ReviewConditions(const v1::ResumeStudyRequest& request,
                                      Draft& draft,
                                      v1::ResumeStudyResponse& response);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_STOPPING_CONDITIONS_H_
