#include "tuner/leases.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "tuner/attempt_ending.h"
#include "tuner/draft.h"

namespace kriger::tuner {
namespace {

// A lease is stored a tenth too long, so that most renewals need no write.
constexpr double kSlack = 1.1;
// Clients cannot renew while the server is away, so they get time to return.
constexpr absl::Duration kTimeToReconnect = absl::Minutes(1);

void SetExpiry(absl::Time now, TrialRecord& record) {
  SetTime(now + kSlack * ToDuration(record.trial().lease()),
          record.mutable_run()->mutable_lease_expire_time());
}

}  // namespace

void StartLease(absl::Duration lease, absl::Time now, TrialRecord& record) {
  StartAttempt(/*executor=*/"", now, record);
  SetDuration(lease, record.mutable_trial()->mutable_lease());
  SetExpiry(now, record);
}

absl::Status ExtendLease(LiveStudy& study, int64_t id) {
  const TrialRecord& record = study.trial(id).record;
  const bool returns =
      record.lease_lapsed() && study.state() == v1::Study::ACTIVE;
  const bool runs_short = record.run().has_lease_expire_time() &&
                          ToTime(record.run().lease_expire_time()) <
                              absl::Now() + ToDuration(record.trial().lease());
  if (!returns && !runs_short) return absl::OkStatus();
  Draft draft(study);
  if (returns) ResumeAttempt(draft.EditTrial(id));
  SetExpiry(draft.now(), draft.EditTrial(id));
  return draft.Commit(Durability::kSurvivesKill);
}

absl::Time LeaseEnd(const LiveStudy& study, int64_t id) {
  const TrialRecord& record = study.trial(id).record;
  if (!record.run().has_lease_expire_time()) return absl::InfiniteFuture();
  return std::max(
      ToTime(record.run().lease_expire_time()),
      study.load_time() +
          std::min(ToDuration(record.trial().lease()), kTimeToReconnect));
}

absl::StatusOr<absl::Time> ExpireLeases(LiveStudy& study) {
  Draft draft(study);
  absl::Time next = absl::InfiniteFuture();
  for (const int64_t id : study.ids(v1::Trial::RUNNING)) {
    if (const absl::Time end = LeaseEnd(study, id); end > draft.now()) {
      next = std::min(next, end);
      continue;
    }
    TrialRecord& record = draft.EditTrial(id);
    LoseAttempt(
        id,
        absl::StrCat("its client was silent for the whole lease of ",
                     absl::FormatDuration(ToDuration(record.trial().lease()))),
        draft);
    record.set_lease_lapsed(record.trial().state() == v1::Trial::QUEUED);
  }
  RETURN_IF_ERROR(draft.Commit(Durability::kSurvivesKill));
  return next;
}

}  // namespace kriger::tuner
