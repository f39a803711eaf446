// NFS and FUSE keep a file that is removed while it is open under a hidden
// name, and with it its folder, until it is closed.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "os/entropy.h"
#include "os/file_system.h"
#include "os/files.h"
#include "os/folder.h"

namespace kriger::os {
namespace {

// Most such files belong to a process that is just ending.
constexpr int kTries = 5;
constexpr absl::Duration kPause = absl::Milliseconds(10);

bool IsPlaceholder(const std::string& name) {
  return name.starts_with(".nfs") || name.starts_with(".fuse_hidden");
}

// Removes all that it can. UNAVAILABLE if no more than placeholders, and their
// folders, are left. It lists a folder once: std::filesystem::remove_all chases
// a placeholder for ever, as each removal gives it a new name.
absl::Status Sweep(const std::string& path) {
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  absl::Status status = ErrnoError("remove", path);
  if (IsPlaceholder(BaseName(path))) return absl::OkStatus();
  struct stat info;
  if (lstat(path.c_str(), &info) != 0) {
    return errno == ENOENT || errno == ENOTDIR ? absl::OkStatus() : status;
  }
  if (!S_ISDIR(info.st_mode)) return status;
  status = absl::OkStatus();
  for (const std::string& name : ListFolder(path)) {
    const absl::Status inner = Sweep(absl::StrCat(path, "/", name));
    if (!absl::IsUnavailable(inner)) status.Update(inner);
  }
  if (!status.ok() || rmdir(path.c_str()) == 0 || errno == ENOENT) {
    return status;
  }
  const bool is_held = errno == ENOTEMPTY || errno == EEXIST;
  status = ErrnoError("remove", path);
  return is_held ? absl::UnavailableError(status.message()) : status;
}

absl::Status RemoveSharedTree(const std::string& path) {
  // What an earlier call has set aside may have been closed by now.
  const std::string aside = ParentPath(path) + "/.kriger-removed";
  Sweep(aside).IgnoreError();
  absl::Status status = Sweep(path);
  for (int tries = 0; tries < kTries && absl::IsUnavailable(status); ++tries) {
    absl::SleepFor(kPause);
    status = Sweep(path);
  }
  if (absl::IsUnavailable(status) && MakeDirectories(aside, 0700).ok() &&
      rename(path.c_str(), (aside + "/" + RandomId()).c_str()) == 0) {
    return absl::OkStatus();
  }
  return status;
}

}  // namespace

absl::Status RemoveTree(const std::string& path) {
  if (!path.empty() && !IsOnLocalDisk(ParentPath(path))) {
    return RemoveSharedTree(path);
  }
  std::error_code error;
  std::filesystem::remove_all(path, error);
  errno = error.value();
  return error ? ErrnoError("remove", path) : absl::OkStatus();
}

}  // namespace kriger::os
