// An attempt's journal: a file that only grows, of records
//
//   length (4 bytes) | JournalEntry | checksum (4 bytes) | mark (1 byte)
//
// with little-endian numbers. The mark tells whether the entry is the Exit, so
// a reader that resumes at an offset knows whether more can come.

#ifndef KRIGER_SUPERVISOR_JOURNAL_H_
#define KRIGER_SUPERVISOR_JOURNAL_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "os/files.h"
#include "supervisor/network_files.h"

namespace kriger::supervisor {

// The record of an entry that has its number and its time.
std::string JournalRecord(const internal::JournalEntry& entry);

class JournalWriter {
 public:
  explicit JournalWriter(std::string path) : path_(std::move(path)) {}

  // Numbers and dates the entry, and holds it for Flush.
  void Add(internal::JournalEntry entry);

  // Writes what is held. What does not fit is kept for the next call.
  absl::Status Flush();

  // Makes what has been written survive a power cut.
  void Sync();

  Syncer& syncer() { return syncer_; }

 private:
  std::string path_;
  os::Descriptor file_;
  Syncer syncer_;
  std::string held_;
  int64_t sequence_ = 0;
};

struct JournalPart {
  std::vector<internal::JournalEntry> entries;
  int64_t next_offset = 0;
  // The Exit lies before `next_offset`.
  bool complete = false;
  // The part was cut for its size.
  bool more = false;
};

// The whole records from `offset`, which is 0 or an earlier `next_offset`. A
// torn record ends the part, and a missing file is an empty journal.
absl::StatusOr<JournalPart> ReadJournal(const std::string& path,
                                        int64_t offset);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_JOURNAL_H_
