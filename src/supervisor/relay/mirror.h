#ifndef KRIGER_SUPERVISOR_RELAY_MIRROR_H_
#define KRIGER_SUPERVISOR_RELAY_MIRROR_H_

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kriger/internal/relay.pb.h"
#include "os/files.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/relay/ledger.h"
#include "supervisor/relay/trial_scan.h"

namespace kriger::supervisor {

// Finds what the near end lacks of the trial's folder, in rounds. A round sends
// the changes in the order in which they were made, so that a file never
// arrives before the checkpoint that it points to, and then the removals.
class Mirror {
 public:
  // Notes that the near end has the trial's folder as it is now.
  static absl::Status Begin(const internal::Launch& launch,
                            const AttemptFolder& folder);
  static bool HasBegun(const AttemptFolder& folder);

  // Only the chief's `removes`.
  Mirror(const internal::Launch& launch, const AttemptFolder& folder,
         bool removes);

  // Starts a round. While the trial runs, it leaves out the files that are
  // still being written.
  void Look(bool has_ended);

  // Whether the round is over.
  bool is_idle() const { return changes_.empty(); }

  // Puts the round's next pieces in `request`, and takes its reply.
  void Offer(int64_t max_bytes, internal::RelayRequest& request);
  void Settle(const internal::RelayReply& reply);

  // What the latest round could not read, and what the near end has refused.
  std::set<std::string> Problems() const;

 private:
  struct Change {
    TrialFile file;
    // Open while it goes in pieces, so that it may be replaced meanwhile.
    os::Descriptor open;
    int64_t offset = 0;
    // It was read so soon after a write that another would leave no trace.
    bool is_fresh = false;
    // The outermost folder above it that is new in this round, if any.
    std::string new_folder;
  };
  // A file that was left out in the rounds from `round` on.
  struct Unsettled {
    int64_t round = 0;
    internal::FileEntry entry;
  };
  struct Absence {
    int64_t round = 0;
    absl::Duration since;
  };

  void Drop(const std::deque<Change>::iterator& change);
  bool SeemsFinished(const TrialFile& file) const;
  void LeaveOut(const internal::FileEntry& entry);
  void FindNewFolders();
  void ListUnfinishedFolders(internal::RelayRequest& request) const;
  void FindRemovals(const TrialScan& scan);
  bool MayRemove(const std::string& path) const;
  absl::Status ReadPiece(Change& change, int64_t max_bytes,
                         internal::FilePiece& piece) const;

  const internal::Launch& launch_;
  const bool removes_;
  Ledger ledger_;
  // Whether the file system tells if a file is open for writing.
  const bool shows_writers_;
  bool has_ended_ = false;
  int64_t round_ = 0;
  std::deque<Change> changes_;
  // How many of them lie in each new folder.
  std::map<std::string, int64_t> new_folders_;
  // By path, for this round and the one before.
  std::map<std::string, Unsettled> unsettled_;
  std::map<std::string, Unsettled> unsettled_before_;
  // The latest round in which one of `unsettled_` was first left out.
  int64_t newest_unsettled_ = 0;
  std::map<std::string, Absence> absences_;
  std::set<std::string> unreadable_;
  std::set<std::string> refused_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_MIRROR_H_
