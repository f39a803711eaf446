#include "supervisor/network_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

#include "os/files.h"
#include "os/spawn.h"

namespace kriger::supervisor {
namespace {

constexpr absl::Duration kSyncInterval = absl::Milliseconds(400);

// Those that linux/magic.h lacks.
constexpr uint32_t kZfs = 0x2fc12fc1;
constexpr uint32_t kBcachefs = 0xca451a4e;
constexpr uint32_t kLustre = 0x0bd00bd0;
constexpr uint32_t kGpfs = 0x47504653;

enum class Kind { kLocal, kCoherent, kCaching };

Kind KindOf(const struct statfs& info) {
  switch (static_cast<uint32_t>(info.f_type)) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case kZfs:
    case kBcachefs:
      return Kind::kLocal;
    // A read on one host recalls what another holds, and a sync is dear.
    case kLustre:
    case kGpfs:
      return Kind::kCoherent;
    default:
      return Kind::kCaching;
  }
}

}  // namespace

bool IsOnNetwork(const std::string& path) {
  struct statfs info {};
  return statfs(path.c_str(), &info) != 0 || KindOf(info) != Kind::kLocal;
}

void Refresh(const std::string& folder) {
  os::Open(folder, O_RDONLY | O_DIRECTORY).IgnoreError();
}

Syncer::Syncer(int fd) : fd_(fd) {
  struct statfs info {};
  is_needed_ = fstatfs(fd, &info) == 0 && KindOf(info) == Kind::kCaching;
}

void Syncer::Tick(absl::Duration now) {
  if (now >= next_sync_) CatchUp();
}

void Syncer::CatchUp() {
  if (!std::exchange(is_behind_, false)) return;
  fdatasync(fd_);
  next_sync_ = os::Uptime() + kSyncInterval;
}

}  // namespace kriger::supervisor
