#ifndef KRIGER_SUPERVISOR_RELAY_JOURNAL_COPY_H_
#define KRIGER_SUPERVISOR_RELAY_JOURNAL_COPY_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

// The near end's copy of a journal. The file exists already.
class JournalCopy {
 public:
  explicit JournalCopy(std::string path) : path_(std::move(path)) {}

  // Finds its end, and cuts off a torn record. Call it first.
  absl::Status Load();

  // Appends the entries that continue it, all or none; an Exit only if it
  // `may_end`.
  absl::Status Append(
      const google::protobuf::RepeatedPtrField<internal::JournalEntry>& entries,
      bool may_end);

  // Of the last entry.
  int64_t sequence() const { return sequence_; }
  bool is_complete() const { return is_complete_; }

 private:
  const std::string path_;
  int64_t size_ = 0;
  int64_t sequence_ = 0;
  bool is_complete_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_JOURNAL_COPY_H_
