#include "tuner/parking.h"

#include "base/proto_time.h"
#include "study/life_cycle.h"

namespace kriger::tuner {

void Park(const std::string& reason, absl::Time now,
          internal::StudyRecord& record) {
  v1::Study& study = *record.mutable_study();
  if (HasEnded(study)) return;
  if (record.state_after_confirming() == v1::Study::STATE_UNSPECIFIED) {
    study.set_state(v1::Study::STOPPED);
    study.set_reason(reason);
    SetTime(now, study.mutable_end_time());
  } else {
    study.set_state(record.state_after_confirming());
    study.set_reason(record.reason_after_confirming());
  }
  record.clear_state_after_stop();
  record.clear_state_after_confirming();
  record.clear_reason_after_confirming();
}

void Park(const std::string& reason, absl::Time now,
          internal::TrialRecord& record) {
  if (IsLaunched(record)) Requeue(reason, now, record);
}

}  // namespace kriger::tuner
