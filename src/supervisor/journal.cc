#include "supervisor/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"

namespace kriger::supervisor {
namespace {

constexpr char kEntryMark = '\n';
constexpr char kExitMark = '$';
constexpr size_t kWordBytes = 4;
constexpr size_t kFrameBytes = 2 * kWordBytes + 1;
constexpr size_t kPartBytes = size_t{256} << 10;
// Beyond any entry that the metric sources can make.
constexpr size_t kMaxRecordBytes = size_t{16} << 20;

// FNV-1a. It is not 0 for no bytes, so the zeros of a power cut never pass.
uint32_t Checksum(absl::string_view bytes) {
  uint32_t hash = 2166136261U;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 16777619U;
  return hash;
}

void AppendWord(uint32_t word, std::string& out) {
  for (size_t i = 0; i < kWordBytes; ++i) {
    out += static_cast<char>(word >> (8 * i));
  }
}

uint32_t WordAt(absl::string_view bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < kWordBytes; ++i) {
    word |= uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return word;
}

// Moves the first record of `bytes` to `part`, if it is whole.
bool TakeRecord(absl::string_view& bytes, JournalPart& part) {
  if (bytes.size() < kFrameBytes) return false;
  const size_t length = WordAt(bytes);
  if (bytes.size() - kFrameBytes < length) return false;
  const absl::string_view payload = bytes.substr(kWordBytes, length);
  internal::JournalEntry entry;
  if (WordAt(bytes.substr(kWordBytes + length)) != Checksum(payload) ||
      !entry.ParseFromArray(payload.data(), static_cast<int>(length))) {
    return false;
  }
  part.complete = entry.has_exit();
  part.entries.push_back(std::move(entry));
  part.next_offset += static_cast<int64_t>(kFrameBytes + length);
  bytes.remove_prefix(kFrameBytes + length);
  return true;
}

absl::StatusOr<JournalPart> ReadPart(const std::string& path, int64_t offset,
                                     size_t limit) {
  const int64_t look_back = offset > 0 ? 1 : 0;
  const absl::StatusOr<std::string> contents =
      os::ReadFile(path, offset - look_back, limit);
  JournalPart part{.next_offset = offset};
  if (absl::IsNotFound(contents.status())) return part;
  RETURN_IF_ERROR(contents.status());
  absl::string_view bytes = *contents;
  if (look_back > 0 && !bytes.empty()) {
    part.complete = bytes.front() == kExitMark;
    bytes.remove_prefix(1);
  }
  while (!part.complete && TakeRecord(bytes, part)) {
  }
  part.more = !part.complete && contents->size() == limit;
  return part;
}

}  // namespace

std::string JournalRecord(const internal::JournalEntry& entry) {
  const std::string payload = entry.SerializeAsString();
  std::string record;
  AppendWord(static_cast<uint32_t>(payload.size()), record);
  record += payload;
  AppendWord(Checksum(payload), record);
  record += entry.has_exit() ? kExitMark : kEntryMark;
  return record;
}

void JournalWriter::Add(internal::JournalEntry entry) {
  entry.set_sequence(++sequence_);
  SetTime(absl::Now(), entry.mutable_time());
  held_ += JournalRecord(entry);
}

absl::Status JournalWriter::Flush() {
  if (!file_.valid()) {
    ASSIGN_OR_RETURN(file_, os::Open(path_, O_WRONLY | O_CREAT | O_APPEND));
    syncer_ = Syncer(file_.get());
  }
  while (!held_.empty()) {
    const ssize_t written = write(file_.get(), held_.data(), held_.size());
    if (written <= 0) return os::ErrnoError("write", path_);
    held_.erase(0, written);
    syncer_.NoteWrite();
  }
  return absl::OkStatus();
}

void JournalWriter::Sync() { fdatasync(file_.get()); }

absl::StatusOr<JournalPart> ReadJournal(const std::string& path,
                                        int64_t offset) {
  ASSIGN_OR_RETURN(JournalPart part, ReadPart(path, offset, kPartBytes));
  if (part.more && part.entries.empty()) {
    // The next record is either very long or damaged.
    ASSIGN_OR_RETURN(part, ReadPart(path, offset, kMaxRecordBytes));
    part.more = part.more && !part.entries.empty();
  }
  return part;
}

}  // namespace kriger::supervisor
