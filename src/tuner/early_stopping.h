#ifndef KRIGER_TUNER_EARLY_STOPPING_H_
#define KRIGER_TUNER_EARLY_STOPPING_H_

#include <cstdint>

#include "absl/status/status.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Puts a running trial before the study's stopping rule, if it has one, and
// records a verdict as the trial's intent. Needs the study's lock.
absl::Status JudgeTrial(LiveStudy& study, int64_t id);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_EARLY_STOPPING_H_
