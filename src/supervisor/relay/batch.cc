#include "supervisor/relay/batch.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "supervisor/relay/file_entries.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;

// Reports and the log wait meanwhile.
constexpr absl::Duration kCopyLimit = absl::Seconds(10);
constexpr int64_t kCopyChunkBytes = int64_t{1} << 20;

// Whether the file's times could stay as they are after another write.
bool IsFresh(const FileEntry& entry) {
  const bool has_whole_seconds = entry.modify_time() % 1'000'000'000 == 0;
  return absl::AbsDuration(absl::Now() -
                           absl::FromUnixNanos(entry.modify_time())) <
         (has_whole_seconds ? absl::Seconds(2) : absl::Milliseconds(20));
}

bool IsChange(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsNotFound(status);
}

// Most of the disk is left for the trial's next checkpoint.
int64_t SpareBytes(int file) {
  struct statvfs disk = {};
  if (fstatvfs(file, &disk) != 0) return 0;
  return static_cast<int64_t>(disk.f_bavail * disk.f_frsize / 3);
}

// RESOURCE_EXHAUSTED if time or room runs out.
absl::Status Append(int from, const FileEntry& entry, int to,
                    absl::Duration deadline) {
  for (int64_t at = 0; at < entry.size(); at += kCopyChunkBytes) {
    ASSIGN_OR_RETURN(const std::string chunk,
                     ReadContent(from, entry, at, kCopyChunkBytes));
    if (os::Uptime() > deadline || !os::WriteAll(to, chunk, "").ok()) {
      return absl::ResourceExhaustedError("the copy must end");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Batch::Batch(std::vector<TrialFile> files, int64_t version, bool has_ended)
    : has_ended_(has_ended) {
  std::ranges::stable_sort(
      files, {}, [](const TrialFile& file) { return file.entry.size(); });
  std::string identity = absl::StrCat(version, " ");
  for (TrialFile& file : files) {
    file.entry.AppendToString(&identity);
    items_.push_back({.file = std::move(file)});
  }
  id_ = std::hash<std::string>()(identity) | 1;
}

Batch::~Batch() {
  if (!copy_path_.empty()) unlink(copy_path_.c_str());
}

absl::Status Batch::Open(Item& item, bool is_lenient) const {
  FileEntry now = item.file.entry;
  ASSIGN_OR_RETURN(os::Descriptor file, OpenEntry(item.file.source, now));
  const bool is_changed =
      now.SerializeAsString() != item.file.entry.SerializeAsString();
  if (is_changed && !has_ended_ &&
      (!is_lenient || IsOpenForWriting(file.get()).value_or(true))) {
    return absl::AbortedError(ToUtf8(now.path()) + " has changed");
  }
  if (is_changed) item.offset = 0;
  item.is_fresh = !has_ended_ && IsFresh(now);
  item.file.entry = std::move(now);
  item.open = std::move(file);
  return absl::OkStatus();
}

absl::Status Batch::Copy(const std::string& path, bool is_lenient) {
  const auto copy = os::Open(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!copy.ok()) return absl::OkStatus();
  copy_path_ = path;
  const int64_t room = SpareBytes(copy->get());
  const absl::Duration deadline = os::Uptime() + kCopyLimit;
  for (auto item = items_.begin(); item != items_.end();) {
    const FileEntry& entry = item->file.entry;
    if (entry.kind() != FileEntry::REGULAR) {
      ++item;
      continue;
    }
    const int64_t start = lseek(copy->get(), 0, SEEK_END);
    if (start < 0 || start + entry.size() > room) break;
    absl::Status status = Open(*item, is_lenient);
    if (status.ok()) {
      status = Append(item->open.get(), entry, copy->get(), deadline);
    }
    item->open.Close();
    if (absl::IsResourceExhausted(status)) break;
    if (status.ok()) {
      item++->copied_at = start;
      continue;
    }
    if (IsChange(status) && !is_lenient) return status;
    omissions_.emplace_back(status.message());
    item = items_.erase(item);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Batch::Read(Item& item, int64_t max_bytes) const {
  const FileEntry& entry = item.file.entry;
  if (entry.kind() != FileEntry::REGULAR) return "";
  if (item.copied_at) {
    const int64_t length =
        std::clamp<int64_t>(entry.size() - item.offset, 0, max_bytes);
    if (length == 0) return "";
    ASSIGN_OR_RETURN(
        std::string content,
        os::ReadFile(copy_path_, *item.copied_at + item.offset, length));
    if (std::ssize(content) == length) return content;
    return absl::AbortedError(ToUtf8(copy_path_) + " has been cut short");
  }
  if (!item.open.valid()) RETURN_IF_ERROR(Open(item, /*is_lenient=*/false));
  ASSIGN_OR_RETURN(std::string content,
                   ReadContent(item.open.get(), entry, item.offset, max_bytes));
  if (std::ssize(content) == entry.size()) item.open.Close();
  return content;
}

absl::Status Batch::Offer(int64_t max_bytes, internal::RelayRequest& request) {
  bool is_whole = true;
  while (max_bytes > 0 && request.files_size() < std::ssize(items_)) {
    const auto item = items_.begin() + request.files_size();
    absl::StatusOr<std::string> content = Read(*item, max_bytes);
    if (IsChange(content.status()) && !has_ended_) {
      request.clear_files();
      return content.status();
    }
    if (!content.ok()) {
      omissions_.emplace_back(content.status().message());
      items_.erase(item);
      continue;
    }
    max_bytes -= std::ssize(*content) + kPieceOverhead;
    is_whole = item->offset + std::ssize(*content) == item->file.entry.size();
    internal::FilePiece& piece = *request.add_files();
    *piece.mutable_entry() = item->file.entry;
    piece.set_offset(item->offset);
    piece.set_content(*std::move(content));
  }
  request.set_batch(id_);
  request.set_ends_batch(is_whole &&
                         request.files_size() == std::ssize(items_));
  return absl::OkStatus();
}

bool Batch::Settle(const internal::RelayRequest& request,
                   const internal::RelayReply& reply) {
  for (int i = 0; i < reply.files_done() && !items_.empty(); ++i) {
    sent_.push_back(std::move(items_.front().file.entry));
    if (items_.front().is_fresh) sent_.back().clear_inode();
    items_.pop_front();
  }
  if (!items_.empty()) items_.front().offset = reply.bytes_done();
  return items_.empty() && request.ends_batch() && reply.trouble().empty();
}

}  // namespace kriger::supervisor
