#ifndef KRIGER_SUPERVISOR_RELAY_BATCH_H_
#define KRIGER_SUPERVISOR_RELAY_BATCH_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/internal/relay.pb.h"
#include "os/files.h"
#include "supervisor/relay/trial_scan.h"

namespace kriger::supervisor {

// Sends files as one scan has found them, for a BatchStore to put in place
// together. If the trial changes one first, the batch is spoilt: that is an
// error, and none of it counts.
class Batch {
 public:
  // The same files and `version` make the same batch, so a later courier goes
  // on where this one stops. Once the trial `has_ended`, nothing spoils it.
  Batch(std::vector<TrialFile> files, int64_t version, bool has_ended);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  // Copies the files into the file `path`, out of the trial's reach, as far as
  // time and room allow. If it `is_lenient`, it takes them as they are by now.
  absl::Status Copy(const std::string& path, bool is_lenient);

  // Puts the next pieces in `request`.
  absl::Status Offer(int64_t max_bytes, internal::RelayRequest& request);
  // Whether the files are in place.
  bool Settle(const internal::RelayRequest& request,
              const internal::RelayReply& reply);

  // What the near end has taken.
  const std::vector<internal::FileEntry>& sent() const { return sent_; }
  // Why some files have been left out.
  const std::vector<std::string>& omissions() const { return omissions_; }

 private:
  struct Item {
    TrialFile file;
    // Open while it goes in pieces, so that it may be replaced meanwhile.
    os::Descriptor open;
    // Where it begins in the copy.
    std::optional<int64_t> copied_at;
    // How much of it the near end has.
    int64_t offset = 0;
    // It was read so soon after a write that another would leave no trace.
    bool is_fresh = false;
  };

  absl::Status Open(Item& item, bool is_lenient) const;
  absl::StatusOr<std::string> Read(Item& item, int64_t max_bytes) const;

  const bool has_ended_;
  uint64_t id_ = 0;
  // The smallest first: they are the likeliest to change soon.
  std::deque<Item> items_;
  std::string copy_path_;
  std::vector<internal::FileEntry> sent_;
  std::vector<std::string> omissions_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_BATCH_H_
