#include "supervisor/relay/tree_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/site.h"
#include "supervisor/file_trees.h"
#include "supervisor/relay/file_entries.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;
using internal::FilePiece;

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

// INVALID_ARGUMENT for what no later try would mend.
absl::Status WriteError(const std::string& path) {
  const bool is_final = errno == EPERM || errno == EXDEV || errno == EFBIG ||
                        errno == EOPNOTSUPP || errno == EILSEQ;
  const absl::Status error = os::ErrnoError("write", path);
  return is_final ? absl::InvalidArgumentError(error.message()) : error;
}

absl::StatusOr<std::vector<std::string>> PartsOf(const std::string& path) {
  std::vector<std::string> parts = absl::StrSplit(path, '/');
  const auto is_bad = [](const std::string& part) {
    return part.empty() || part == "." || part == ".." ||
           part.find('\0') != std::string::npos;
  };
  if (path.size() >= PATH_MAX || std::ranges::any_of(parts, is_bad) ||
      absl::StartsWith(path, os::kDraftPrefix)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", Abbreviate(path, 200), "\" is no path within the folder"));
  }
  return parts;
}

void RemoveWithPrefix(const std::string& root, absl::string_view prefix) {
  for (const std::string& name : os::ListFolder(root)) {
    if (absl::StartsWith(name, prefix)) {
      unlink(absl::StrCat(root, "/", name).c_str());
    }
  }
}

// Puts one piece in its place.
class PieceWriter {
 public:
  PieceWriter(const std::string& root, int root_fd, int sender,
              const FilePiece& piece)
      : root_(root),
        root_fd_(root_fd),
        piece_(piece),
        entry_(piece.entry()),
        path_(absl::StrCat(root, "/", entry_.path())),
        draft_prefix_(absl::StrCat(os::kDraftPrefix, sender, "-")),
        draft_(absl::StrCat(draft_prefix_, absl::Hex(std::hash<std::string>()(
                                               entry_.SerializeAsString())))) {}

  // How much of a file is there, if it is unfinished.
  absl::StatusOr<std::optional<int64_t>> Write() {
    ASSIGN_OR_RETURN(parts_, PartsOf(entry_.path()));
    switch (entry_.kind()) {
      case FileEntry::REGULAR:
        return WriteFile();
      case FileEntry::FOLDER:
        RETURN_IF_ERROR(WriteFolder());
        return std::nullopt;
      case FileEntry::LINK:
        RETURN_IF_ERROR(WriteLink());
        return std::nullopt;
      case FileEntry::ABSENT:
        Remove();
        return std::nullopt;
      default:
        return absl::InvalidArgumentError(ToUtf8(path_) +
                                          " is of an unknown kind");
    }
  }

 private:
  const char* name() const { return parts_.back().c_str(); }

  // The folder that the first `count` parts name. If it `makes` them, they take
  // the place of any file or link.
  absl::StatusOr<os::Descriptor> Enter(size_t count, bool makes) const {
    os::Descriptor folder(openat(root_fd_, ".", kFolderFlags));
    for (size_t i = 0; i < count && folder.valid(); ++i) {
      const char* part = parts_[i].c_str();
      os::Descriptor next(openat(folder.get(), part, kFolderFlags));
      if (!next.valid() && makes) {
        if (errno == ENOTDIR || errno == ELOOP) unlinkat(folder.get(), part, 0);
        if (mkdirat(folder.get(), part, ACCESSPERMS) != 0 && errno != EEXIST) {
          return WriteError(path_);
        }
        next = os::Descriptor(openat(folder.get(), part, kFolderFlags));
      }
      if (!next.valid()) return WriteError(path_);
      folder = std::move(next);
    }
    if (!folder.valid()) return WriteError(path_);
    return folder;
  }

  absl::StatusOr<os::Descriptor> Parent(bool makes) const {
    return Enter(parts_.size() - 1, makes);
  }

  absl::Status WriteFolder() const {
    ASSIGN_OR_RETURN(const os::Descriptor folder, Enter(parts_.size(), true));
    // Some file systems have no modes or times.
    fchmod(folder.get(), (entry_.mode() & ACCESSPERMS) | S_IRWXU);
    return absl::OkStatus();
  }

  absl::Status WriteLink() const {
    if (entry_.link_target().empty()) {
      return absl::InvalidArgumentError(ToUtf8(path_) + " links to nothing");
    }
    unlinkat(root_fd_, draft_.c_str(), 0);
    if (symlinkat(entry_.link_target().c_str(), root_fd_, draft_.c_str()) !=
        0) {
      return WriteError(path_);
    }
    return Publish();
  }

  // A folder stays if it still holds the files of others.
  void Remove() const {
    const absl::StatusOr<os::Descriptor> parent = Parent(false);
    if (parent.ok() && unlinkat(parent->get(), name(), 0) != 0) {
      unlinkat(parent->get(), name(), AT_REMOVEDIR);
    }
  }

  absl::StatusOr<std::optional<int64_t>> WriteFile() const {
    const int64_t length = std::ssize(piece_.content());
    if (piece_.offset() < 0 || entry_.size() < length ||
        piece_.offset() > entry_.size() - length) {
      return absl::InvalidArgumentError(ToUtf8(path_) +
                                        " has a piece beyond its end");
    }
    const bool is_large = length < entry_.size();
    if (is_large && faccessat(root_fd_, draft_.c_str(), F_OK, 0) != 0) {
      if (IsInPlace()) return std::nullopt;
      RemoveWithPrefix(root_, draft_prefix_);
    }
    ASSIGN_OR_RETURN(const os::Descriptor draft, OpenDraft());
    ASSIGN_OR_RETURN(const int64_t size, Extend(draft.get(), is_large));
    if (size < entry_.size()) return size;
    fchmod(draft.get(), entry_.mode() & ACCESSPERMS);
    const timespec time =
        absl::ToTimespec(absl::FromUnixNanos(entry_.modify_time()));
    const std::array<timespec, 2> times = {time, time};
    futimens(draft.get(), times.data());
    // It takes the place of a checkpoint, and its other copy will be removed.
    if (is_large && fdatasync(draft.get()) != 0) {
      const absl::Status error = WriteError(path_);
      unlinkat(root_fd_, draft_.c_str(), 0);
      return error;
    }
    RETURN_IF_ERROR(Publish());
    return std::nullopt;
  }

  // The answer to its last piece may have been lost, or its sender replaced.
  bool IsInPlace() const {
    const absl::StatusOr<os::Descriptor> parent = Parent(false);
    struct stat info;
    FileEntry there;
    return parent.ok() &&
           fstatat(parent->get(), name(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
           SetFacts(info, there) && there.size() == entry_.size() &&
           there.modify_time() == entry_.modify_time();
  }

  absl::StatusOr<os::Descriptor> OpenDraft() const {
    os::Descriptor draft(openat(root_fd_, draft_.c_str(),
                                O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                                S_IRUSR | S_IWUSR));
    if (draft.valid()) return draft;
    const absl::Status error = WriteError(path_);
    // One that was left with its final mode starts anew.
    if (absl::IsPermissionDenied(error)) unlinkat(root_fd_, draft_.c_str(), 0);
    return error;
  }

  // Appends what the piece has beyond the draft's end, and gives the new size.
  absl::StatusOr<int64_t> Extend(int draft, bool is_large) const {
    int64_t size = lseek(draft, 0, SEEK_END);
    if (size < 0) return WriteError(path_);
    const int64_t end = piece_.offset() + std::ssize(piece_.content());
    while (size >= piece_.offset() && size < end) {
      const ssize_t count =
          write(draft, &piece_.content()[size - piece_.offset()], end - size);
      if (count < 0) return WriteError(path_);
      size += count;
    }
    // Otherwise the sync after the last piece would wait for all of them.
    if (is_large) sync_file_range(draft, 0, 0, SYNC_FILE_RANGE_WRITE);
    return size;
  }

  absl::Status Publish() const {
    ASSIGN_OR_RETURN(const os::Descriptor parent, Parent(true));
    const auto move = [&] {
      return renameat(root_fd_, draft_.c_str(), parent.get(), name()) == 0;
    };
    if (move()) return absl::OkStatus();
    if (errno != EISDIR) return WriteError(path_);
    RETURN_IF_ERROR(ForceRemove(path_));
    return move() ? absl::OkStatus() : WriteError(path_);
  }

  const std::string& root_;
  const int root_fd_;
  const FilePiece& piece_;
  const FileEntry& entry_;
  const std::string path_;
  const std::string draft_prefix_;
  // Named after the entry, so that it holds the bytes of no other version.
  const std::string draft_;
  std::vector<std::string> parts_;
};

absl::StatusOr<os::Descriptor> OpenRoot(const std::string& root) {
  RETURN_IF_ERROR(os::MakeDirectories(root));
  return os::Open(root, O_RDONLY | O_DIRECTORY);
}

}  // namespace

Stored StorePieces(const std::string& root, int sender,
                   const FilePieces& pieces) {
  Stored stored;
  if (pieces.empty()) return stored;
  const absl::StatusOr<os::Descriptor> folder = OpenRoot(root);
  stored.trouble = folder.status();
  if (!folder.ok()) return stored;
  for (const FilePiece& piece : pieces) {
    const absl::StatusOr<std::optional<int64_t>> unfinished =
        PieceWriter(root, folder->get(), sender, piece).Write();
    if (absl::IsInvalidArgument(unfinished.status())) {
      stored.refusals.emplace_back(unfinished.status().message());
    } else if (!unfinished.ok() || unfinished->has_value()) {
      stored.trouble = unfinished.status();
      stored.bytes = unfinished.value_or(std::nullopt).value_or(piece.offset());
      break;
    }
    ++stored.files;
  }
  return stored;
}

void RemoveDrafts(const std::string& root) {
  RemoveWithPrefix(root, os::kDraftPrefix);
}

}  // namespace kriger::supervisor
