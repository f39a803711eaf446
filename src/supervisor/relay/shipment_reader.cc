#include "supervisor/relay/shipment_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/paths.h"
#include "supervisor/relay/file_entries.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;

constexpr int64_t kMaxPortionBytes = int64_t{8} << 20;

}  // namespace

absl::StatusOr<ShipmentReader> ShipmentReader::List(
    const internal::Shipment& shipment) {
  ShipmentReader reader;
  reader.source_ = os::RealPath(shipment.source());
  struct stat top;
  if (stat(reader.source_.c_str(), &top) != 0) {
    if (errno == ENOENT && shipment.is_writable()) return reader;
    return os::ErrnoError("read", shipment.source());
  }
  std::optional<FileEntry> itself = EntryOf(reader.source_, top, kShipmentPath);
  if (!itself) {
    return absl::InvalidArgumentError(ToUtf8(shipment.source()) +
                                      " is neither a file nor a folder");
  }
  reader.entries_.push_back(*std::move(itself));
  if (!S_ISDIR(top.st_mode)) return reader;
  const WalkErrors errors = Walk(
      reader.source_, [&](const std::string& path, const struct stat& info) {
        if (auto entry = EntryOf(absl::StrCat(reader.source_, "/", path), info,
                                 absl::StrCat(kShipmentPath, "/", path))) {
          reader.entries_.push_back(*std::move(entry));
        }
        return true;
      });
  if (!errors.empty()) return errors.begin()->second;
  std::ranges::sort(reader.entries_, {}, &FileEntry::path);
  return reader;
}

absl::Status ShipmentReader::Read(const internal::ShipmentCursor& cursor,
                                  internal::RelayReply& reply) const {
  int64_t room = std::clamp<int64_t>(cursor.max_bytes(), 1, kMaxPortionBytes);
  auto entry =
      std::ranges::lower_bound(entries_, cursor.path(), {}, &FileEntry::path);
  for (; entry != entries_.end() && room > 0; ++entry) {
    internal::FilePiece piece;
    *piece.mutable_entry() = *entry;
    if (entry->path() == cursor.path()) piece.set_offset(cursor.offset());
    const absl::Status read = ReadFile(room, piece);
    if (absl::IsNotFound(read)) continue;
    // It is asked for again.
    if (absl::IsAborted(read)) return absl::OkStatus();
    RETURN_IF_ERROR(read);
    const int64_t length = std::ssize(piece.content());
    const bool is_whole = piece.offset() + length == piece.entry().size();
    room -= length + kPieceOverhead;
    *reply.add_files() = std::move(piece);
    if (!is_whole) return absl::OkStatus();
  }
  reply.set_is_last_of_shipment(entry == entries_.end());
  return absl::OkStatus();
}

absl::Status ShipmentReader::ReadFile(int64_t max_bytes,
                                      internal::FilePiece& piece) const {
  FileEntry& entry = *piece.mutable_entry();
  if (entry.kind() != FileEntry::REGULAR) {
    piece.clear_offset();
    return absl::OkStatus();
  }
  const std::string source =
      source_ + entry.path().substr(std::strlen(kShipmentPath));
  // Since the listing, a site may have put a link in a folder's place.
  if (os::RealPath(source) != source) {
    return absl::NotFoundError(ToUtf8(source) + " has become a link");
  }
  ASSIGN_OR_RETURN(const os::Descriptor file, OpenEntry(source, entry));
  piece.set_offset(std::clamp<int64_t>(piece.offset(), 0, entry.size()));
  ASSIGN_OR_RETURN(*piece.mutable_content(),
                   ReadContent(file.get(), entry, piece.offset(), max_bytes));
  return absl::OkStatus();
}

}  // namespace kriger::supervisor
