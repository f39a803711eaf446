#ifndef KRIGER_SUPERVISOR_RELAY_MIRROR_H_
#define KRIGER_SUPERVISOR_RELAY_MIRROR_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kriger/internal/relay.pb.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/relay/batch.h"
#include "supervisor/relay/ledger.h"
#include "supervisor/relay/save_watch.h"
#include "supervisor/relay/trial_scan.h"

namespace kriger::supervisor {

// Finds what the near end lacks of the trial's folder, in rounds. A round sends
// the changes as one batch, and then the removals, so the near end goes from
// one state that the folder has had to another.
class Mirror {
 public:
  // Notes that the near end has the trial's folder as it is now.
  static absl::Status Begin(const internal::Launch& launch,
                            const AttemptFolder& folder);
  static bool HasBegun(const AttemptFolder& folder);

  // Only the chief's `removes`.
  Mirror(const internal::Launch& launch, const AttemptFolder& folder,
         bool removes);

  // Whether the round is over.
  bool is_idle() const { return !batch_ && afterwards_.empty(); }

  // Starts the next round. While the trial runs, it waits for a save to end,
  // and leaves out the files that are still being written. `now` is a reading
  // of os::Uptime.
  void Look(bool has_ended, absl::Duration now);

  // Puts the round's next pieces in `request`, and takes its reply.
  void Offer(int64_t max_bytes, internal::RelayRequest& request);
  void Settle(const internal::RelayRequest& request,
              const internal::RelayReply& reply);

  // What the latest round could not read, and what the near end has refused.
  std::set<std::string> Problems() const;

 private:
  void NoteAbsences(const TrialScan& scan, absl::Duration now);
  void PlanRemovals(absl::Duration now);
  void BeginBatch(std::vector<TrialFile> files);
  void EndBatch();
  void DropSpoiltBatch();

  const internal::Launch& launch_;
  const std::string copy_path_;
  const bool removes_;
  Ledger ledger_;
  SaveWatch watch_;
  bool has_ended_ = false;
  std::optional<Batch> batch_;
  // Removals, and new modes of folders.
  std::deque<internal::FileEntry> afterwards_;
  // Whether the trial has ever spoilt a batch, and how many in a row.
  bool needs_copies_ = false;
  int spoilt_batches_ = 0;
  // Since when each of the ledger's paths has been missing.
  std::map<std::string, absl::Duration> absences_;
  std::set<std::string> unreadable_;
  std::set<std::string> refused_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_MIRROR_H_
