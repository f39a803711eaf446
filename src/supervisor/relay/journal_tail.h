#ifndef KRIGER_SUPERVISOR_RELAY_JOURNAL_TAIL_H_
#define KRIGER_SUPERVISOR_RELAY_JOURNAL_TAIL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/survivors.h"

namespace kriger::supervisor {

// Follows a supervisor's journal, and makes up its Exit if the supervisor dies.
class JournalTail {
 public:
  JournalTail(const AttemptFolder& folder, std::string attempt_id, int replica)
      : folder_(folder),
        attempt_id_(std::move(attempt_id)),
        replica_(replica) {}

  // Reads on, unless entries are pending.
  absl::Status Read();

  // The entries that the near end lacks, but for the Exit.
  const std::vector<internal::JournalEntry>& pending() const {
    return pending_;
  }
  // The near end has those up to this one. It can go back after a power cut.
  void Acknowledge(int64_t sequence);

  // Set once no process of the attempt is left.
  const std::optional<internal::JournalEntry>& last_entry() const {
    return last_entry_;
  }
  // Of the last entry that has been read, but for the Exit.
  int64_t sequence() const { return sequence_; }

 private:
  void NoteLoss(const Claim& claim);

  const AttemptFolder& folder_;
  const std::string attempt_id_;
  const int replica_;
  const std::string boot_id_ = os::BootId();
  Survivors survivors_;
  int64_t offset_ = 0;
  int64_t sequence_ = 0;
  int64_t acknowledged_ = 0;
  std::vector<internal::JournalEntry> pending_;
  std::optional<internal::JournalEntry> last_entry_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_JOURNAL_TAIL_H_
