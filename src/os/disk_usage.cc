#include "os/disk_usage.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "absl/strings/str_cat.h"
#include "os/folder.h"

namespace kriger::os {

int64_t TreeSize(const std::string& path) {
  struct stat info;
  if (lstat(path.c_str(), &info) != 0) return 0;
  if (!S_ISDIR(info.st_mode)) return info.st_size;
  int64_t size = 0;
  for (const std::string& name : ListFolder(path)) {
    size += TreeSize(absl::StrCat(path, "/", name));
  }
  return size;
}

std::optional<int64_t> FreeBytes(const std::string& path) {
  struct statvfs disk;
  if (statvfs(path.c_str(), &disk) != 0) return std::nullopt;
  return static_cast<int64_t>(disk.f_bavail * disk.f_frsize);
}

}  // namespace kriger::os
