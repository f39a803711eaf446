#include "supervisor/relay/journal_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/status_macros.h"
#include "os/files.h"
#include "supervisor/journal.h"

namespace kriger::supervisor {

absl::Status JournalCopy::Load() {
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(const JournalPart part, ReadJournal(path_, size_));
    if (!part.entries.empty()) sequence_ = part.entries.back().sequence();
    size_ = part.next_offset;
    is_complete_ = part.complete;
    more = part.more;
  }
  if (truncate(path_.c_str(), size_) != 0) {
    return os::ErrnoError("write", path_);
  }
  return absl::OkStatus();
}

absl::Status JournalCopy::Append(
    const google::protobuf::RepeatedPtrField<internal::JournalEntry>& entries,
    bool may_end) {
  std::string records;
  int64_t sequence = sequence_;
  bool ends = is_complete_;
  for (const internal::JournalEntry& entry : entries) {
    if (ends || entry.sequence() != sequence + 1) continue;
    if (entry.has_exit() && !may_end) break;
    records += JournalRecord(entry);
    ++sequence;
    ends = entry.has_exit();
  }
  if (records.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const os::Descriptor file, os::Open(path_, O_WRONLY));
  // What a failed write leaves is written over with the same bytes. It cannot
  // be cut off, since its whole records may have been read.
  if (lseek(file.get(), size_, SEEK_SET) < 0) {
    return os::ErrnoError("write", path_);
  }
  RETURN_IF_ERROR(os::WriteAll(file.get(), records, path_));
  // The site forgets the attempt next.
  if (ends) fdatasync(file.get());
  size_ += std::ssize(records);
  sequence_ = sequence;
  is_complete_ = ends;
  return absl::OkStatus();
}

}  // namespace kriger::supervisor
