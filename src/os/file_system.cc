#include "os/file_system.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "os/files.h"

namespace kriger::os {
namespace {

// The kernel's headers lack these, or have them only lately.
constexpr uint32_t kZfsMagic = 0x2FC12FC1;
constexpr uint32_t kBcachefsMagic = 0xCA451A4E;
constexpr uint32_t kJfsMagic = 0x3153464A;

constexpr uint32_t kLocalKinds[] = {EXT4_SUPER_MAGIC,
                                    XFS_SUPER_MAGIC,
                                    BTRFS_SUPER_MAGIC,
                                    F2FS_SUPER_MAGIC,
                                    TMPFS_MAGIC,
                                    RAMFS_MAGIC,
                                    OVERLAYFS_SUPER_MAGIC,
                                    ECRYPTFS_SUPER_MAGIC,
                                    kZfsMagic,
                                    kBcachefsMagic,
                                    kJfsMagic};

}  // namespace

bool IsOnLocalDisk(const std::string& path) {
  struct statfs info;
  if (statfs(path.c_str(), &info) != 0) {
    if (errno != ENOENT) return false;
    const std::string parent = ParentPath(path);
    return parent != path && IsOnLocalDisk(parent);
  }
  return std::ranges::count(kLocalKinds, static_cast<uint32_t>(info.f_type)) >
         0;
}

}  // namespace kriger::os
