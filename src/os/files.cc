#include "os/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kriger::os {
namespace {

// Room for a few transactions, journals and logs.
constexpr uint64_t kLeastFreeBytes = uint64_t{256} << 10;

absl::Status ErrorFor(const std::error_code& error, absl::string_view verb,
                      absl::string_view subject) {
  return {absl::ErrnoToStatusCode(error.value()),
          absl::StrCat("cannot ", verb, " ", ToUtf8(subject), ": ",
                       error.message())};
}

}  // namespace

absl::Status ErrnoError(absl::string_view verb, absl::string_view subject) {
  return ErrorFor({errno, std::generic_category()}, verb, subject);
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  if (this != &other) {
    Close();
    fd_ = std::exchange(other.fd_, -1);
  }
  return *this;
}

void Descriptor::Close() {
  if (valid()) close(std::exchange(fd_, -1));
}

absl::StatusOr<Descriptor> Open(const std::string& path, int flags,
                                mode_t mode) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file.valid()) return ErrnoError("open", path);
  return file;
}

absl::Status WriteAll(int fd, absl::string_view data, absl::string_view path) {
  while (!data.empty()) {
    const ssize_t written = write(fd, data.data(), data.size());
    if (written < 0 && errno != EINTR) return ErrnoError("write", path);
    if (written > 0) data.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t offset,
                                     size_t limit) {
  ASSIGN_OR_RETURN(const Descriptor file, Open(path, O_RDONLY));
  if (offset > 0 && lseek(file.get(), offset, SEEK_SET) < 0) {
    return ErrnoError("read", path);
  }
  std::string contents;
  std::array<char, 65536> buffer;
  while (contents.size() < limit) {
    const ssize_t count =
        read(file.get(), buffer.data(),
             std::min(buffer.size(), limit - contents.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return ErrnoError("read", path);
    if (count > 0) contents.append(buffer.data(), count);
  }
  return contents;
}

absl::Status ReplaceFile(const std::string& path, absl::string_view contents,
                         Durability durability) {
  const bool sync = durability == Durability::kSurvivesPowerCut;
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return ErrnoError("write", path);
  absl::Cleanup remove_draft = [&draft] { unlink(draft.c_str()); };
  RETURN_IF_ERROR(WriteAll(file.get(), contents, path));
  if ((sync && fsync(file.get()) != 0) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    return ErrnoError("write", path);
  }
  std::move(remove_draft).Cancel();
  if (sync) {
    ASSIGN_OR_RETURN(const Descriptor folder, Open(ParentPath(path), O_RDONLY));
    if (fsync(folder.get()) != 0) return ErrnoError("write", path);
  }
  return absl::OkStatus();
}

absl::Status MakeDirectories(const std::string& path, mode_t mode) {
  if (IsDirectory(path)) return absl::OkStatus();
  if (const std::string parent = ParentPath(path); parent != path) {
    RETURN_IF_ERROR(MakeDirectories(parent, mode));
  }
  if (mkdir(path.c_str(), mode) == 0) return absl::OkStatus();
  const absl::Status error = ErrnoError("make the folder", path);
  // Another process may have made it meanwhile.
  return IsDirectory(path) ? absl::OkStatus() : error;
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsDirectory(const std::string& path) {
  struct stat info;
  return stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

bool SpeaksOfFullDisk(absl::string_view text) {
  // Go programs write these words in lower case.
  const std::string lower = absl::AsciiStrToLower(text);
  const auto mentions = [&lower](int error) {
    return absl::StrContains(lower,
                             absl::AsciiStrToLower(std::strerror(error)));
  };
  return mentions(ENOSPC) || mentions(EDQUOT);
}

bool IsDiskFull(const std::string& path) {
  struct statvfs info;
  if (statvfs(path.c_str(), &info) != 0) {
    const std::string parent = ParentPath(path);
    return parent != path && IsDiskFull(parent);
  }
  // Some FUSE file systems report no sizes at all.
  return info.f_blocks > 0 && info.f_bavail * info.f_frsize < kLeastFreeBytes;
}

absl::StatusOr<std::string> CurrentDirectory() {
  std::error_code error;
  std::string path = std::filesystem::current_path(error);
  if (error) return ErrorFor(error, "find", "the current folder");
  return path;
}

std::string ResolvePath(const std::string& base, const std::string& path) {
  std::string resolved =
      (std::filesystem::path(base) / path).lexically_normal();
  if (resolved.size() > 1 && resolved.back() == '/') resolved.pop_back();
  return resolved;
}

std::string ParentPath(const std::string& path) {
  const std::string parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent;
}

std::string BaseName(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

absl::StatusOr<std::string> ProgramPath() {
  std::error_code error;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return ErrorFor(error, "find", "this program's file");
  // The kernel adds this once an upgrade has replaced the file.
  return std::string(absl::StripSuffix(path, " (deleted)"));
}

}  // namespace kriger::os
