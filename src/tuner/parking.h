// A copy of a study, in a backup or an export, must never take the original's
// running trials for its own, or start its job unasked.

#ifndef KRIGER_TUNER_PARKING_H_
#define KRIGER_TUNER_PARKING_H_

#include <string>

#include "absl/time/time.h"
#include "kriger/internal/records.pb.h"

namespace kriger::tuner {

// For a study with a job: stops it if it has not ended.
void Park(const std::string& reason, absl::Time now,
          internal::StudyRecord& record);

// Puts a trial that Kriger has launched back in the queue.
void Park(const std::string& reason, absl::Time now,
          internal::TrialRecord& record);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_PARKING_H_
