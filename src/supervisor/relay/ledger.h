#ifndef KRIGER_SUPERVISOR_RELAY_LEDGER_H_
#define KRIGER_SUPERVISOR_RELAY_LEDGER_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kriger/internal/relay.pb.h"

namespace kriger::supervisor {

// The files of a trial's folder that this site has got from the near end or
// given to it, as they were here. Its file only grows; an entry that is missing
// there costs no more than sending its file again.
class Ledger {
 public:
  // Takes up what the file holds.
  explicit Ledger(std::string path);

  // By path.
  const std::map<std::string, internal::FileEntry>& entries() const {
    return entries_;
  }

  // It grows with every entry that is recorded.
  int64_t version() const { return version_; }

  // Whether it has the entry just so.
  bool Has(const internal::FileEntry& entry) const;

  // They count in memory even after an error.
  absl::Status Record(const std::vector<internal::FileEntry>& entries);

 private:
  void Apply(const internal::FileEntry& entry);

  const std::string path_;
  // Of the file's whole entries.
  int64_t size_ = 0;
  int64_t version_ = 0;
  std::map<std::string, internal::FileEntry> entries_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_LEDGER_H_
