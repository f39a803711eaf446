#include "supervisor/relay/journal_tail.h"

#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "supervisor/journal.h"

namespace kriger::supervisor {

absl::Status JournalTail::Read() {
  if (!pending_.empty() || last_entry_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<Claim> claim,
                   folder_.ReadClaim(replica_));
  // Asked first: only a dead supervisor's journal is final.
  const bool is_alive =
      claim && claim->boot_id == boot_id_ && os::IsRunning(claim->process);
  if (is_alive) survivors_.TrustSession();
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(JournalPart part, ReadJournal(folder_.journal(), offset_));
    offset_ = part.next_offset;
    more = part.more;
    for (internal::JournalEntry& entry : part.entries) {
      if (entry.has_exit()) {
        last_entry_ = std::move(entry);
        continue;
      }
      sequence_ = entry.sequence();
      // Only the chief's entries count.
      if (replica_ == 0 && sequence_ > acknowledged_) {
        pending_.push_back(std::move(entry));
      }
    }
    if (!pending_.empty()) return absl::OkStatus();
  }
  if (claim && !is_alive && !last_entry_) NoteLoss(*claim);
  return absl::OkStatus();
}

void JournalTail::Acknowledge(int64_t sequence) {
  if (std::exchange(acknowledged_, sequence) > sequence) {
    offset_ = 0;
    pending_.clear();
    last_entry_.reset();
  }
  std::erase_if(pending_, [sequence](const internal::JournalEntry& entry) {
    return entry.sequence() <= sequence;
  });
}

void JournalTail::NoteLoss(const Claim& claim) {
  const bool has_restarted = claim.boot_id != boot_id_;
  if (!has_restarted && survivors_.Kill(attempt_id_, claim.process)) return;
  internal::JournalEntry& entry = last_entry_.emplace();
  SetTime(absl::Now(), entry.mutable_time());
  internal::Exit& exit = *entry.mutable_exit();
  const absl::StatusOr<std::string> outcome = os::ReadFile(folder_.outcome());
  if (outcome.ok() && exit.ParseFromString(*outcome)) return;
  exit.set_cause(internal::Exit::LOST);
  exit.set_detail(has_restarted ? "the machine restarted"
                                : "its supervisor was killed");
}

}  // namespace kriger::supervisor
