// A stopping rule's verdict, from the report that prompts it to the trial's
// end. All need the study's lock.

#ifndef KRIGER_TUNER_EARLY_STOPPING_H_
#define KRIGER_TUNER_EARLY_STOPPING_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/v1/service.pb.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Puts a running trial before the study's stopping rule, if it has one, and
// records a verdict as the trial's intent. `new_reports` of its objective have
// just been committed.
absl::Status JudgeTrial(LiveStudy& study, int64_t id, int64_t new_reports = 1);

// The answer to a report of the trial. It notes if this is the first to carry a
// verdict.
absl::StatusOr<v1::ReportMetricResponse> AnswerReport(LiveStudy& study,
                                                      int64_t id);

// Puts in the record of a trial that is about to end what the rule will need of
// it, and what the rule made of it. A stop for divergence becomes a failure,
// even if a finite value has followed, unless the best value counts.
void RecordForStopping(const LiveStudy& study, const Measurements& measurements,
                       Ending& ending, TrialRecord& record);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_EARLY_STOPPING_H_
