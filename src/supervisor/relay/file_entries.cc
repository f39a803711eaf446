#include "supervisor/relay/file_entries.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/site.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;

int64_t ModifyTime(const struct stat& info) {
  return absl::ToInt64Nanoseconds(absl::DurationFromTimespec(info.st_mtim));
}

}  // namespace

bool SetFacts(const struct stat& info, FileEntry& entry) {
  if (S_ISLNK(info.st_mode)) {
    entry.set_kind(FileEntry::LINK);
    return true;
  }
  entry.set_mode(info.st_mode & ACCESSPERMS);
  if (S_ISDIR(info.st_mode)) {
    entry.set_kind(FileEntry::FOLDER);
    return true;
  }
  entry.set_kind(FileEntry::REGULAR);
  entry.set_size(info.st_size);
  entry.set_modify_time(ModifyTime(info));
  entry.set_inode(info.st_ino);
  return S_ISREG(info.st_mode);
}

std::optional<FileEntry> EntryOf(const std::string& source,
                                 const struct stat& info,
                                 const std::string& path) {
  FileEntry entry;
  entry.set_path(path);
  if (!SetFacts(info, entry)) return std::nullopt;
  if (entry.kind() == FileEntry::LINK) {
    std::error_code error;
    entry.set_link_target(std::filesystem::read_symlink(source, error));
    if (error) return std::nullopt;
  }
  return entry;
}

WalkErrors Walk(
    const std::string& folder,
    const std::function<bool(const std::string&, const struct stat&)>& visit) {
  WalkErrors errors;
  std::vector<std::string> to_enter = {""};
  while (!to_enter.empty()) {
    const std::string parent = std::move(to_enter.back());
    to_enter.pop_back();
    const auto names = NamesIn(absl::StrCat(folder, "/", parent));
    if (!names.ok()) {
      if (!absl::IsNotFound(names.status())) errors[parent] = names.status();
      continue;
    }
    for (const std::string& name : *names) {
      if (parent.empty() && absl::StartsWith(name, os::kDraftPrefix)) continue;
      std::string path = absl::StrCat(parent, parent.empty() ? "" : "/", name);
      const std::string whole = absl::StrCat(folder, "/", path);
      struct stat info;
      if (lstat(whole.c_str(), &info) != 0) {
        if (errno != ENOENT) errors[parent] = os::ErrnoError("read", whole);
      } else if (visit(path, info) && S_ISDIR(info.st_mode)) {
        to_enter.push_back(std::move(path));
      }
    }
  }
  return errors;
}

absl::StatusOr<os::Descriptor> OpenEntry(const std::string& source,
                                         FileEntry& entry) {
  // A pipe that has taken its place would block.
  ASSIGN_OR_RETURN(os::Descriptor file,
                   os::Open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  struct stat info;
  if (fstat(file.get(), &info) != 0) return os::ErrnoError("read", source);
  if (!S_ISREG(info.st_mode)) {
    return absl::NotFoundError(ToUtf8(source) + " is no longer a file");
  }
  SetFacts(info, entry);
  return file;
}

// The kernel grants a read lease only on a file that nobody can write.
std::optional<bool> IsOpenForWriting(int fd) {
  // A writer that comes meanwhile raises this, which is ignored by default.
  fcntl(fd, F_SETSIG, SIGURG);
  if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0) {
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
  }
  fcntl(fd, F_SETLEASE, F_UNLCK);
  return false;
}

absl::StatusOr<std::string> ReadContent(int fd, const FileEntry& entry,
                                        int64_t offset, int64_t max_bytes) {
  std::string content(
      std::max<int64_t>(0, std::min(entry.size() - offset, max_bytes)), '\0');
  int64_t done = 0;
  while (done < std::ssize(content)) {
    const ssize_t count =
        pread(fd, &content[done], content.size() - done, offset + done);
    if (count < 0) return os::ErrnoError("read", entry.path());
    if (count == 0) break;
    done += count;
  }
  struct stat info;
  if (fstat(fd, &info) != 0) return os::ErrnoError("read", entry.path());
  if (done < std::ssize(content) || info.st_size != entry.size() ||
      ModifyTime(info) != entry.modify_time()) {
    return absl::AbortedError(ToUtf8(entry.path()) +
                              " changed while it was being read");
  }
  return content;
}

}  // namespace kriger::supervisor
