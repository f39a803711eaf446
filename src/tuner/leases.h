// An asked trial stays with its client for as long as the client is heard
// from. All need the study's lock.

#ifndef KRIGER_TUNER_LEASES_H_
#define KRIGER_TUNER_LEASES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Starts an attempt of the trial for a client.
void StartLease(absl::Duration lease, absl::Time now, TrialRecord& record);

// Notes that the client of an asked trial is alive. If its lease had run out,
// and no one else has taken the trial, it gets the trial back.
absl::Status ExtendLease(LiveStudy& study, int64_t id);

// When the trial's lease runs out; never, for one that holds none.
absl::Time LeaseEnd(const LiveStudy& study, int64_t id);

// Takes back the trials whose lease has run out, and says when to look again.
absl::StatusOr<absl::Time> ExpireLeases(LiveStudy& study);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_LEASES_H_
