#include "supervisor/network_files.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "os/clock.h"
#include "os/file_system.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

constexpr absl::Duration kSyncInterval = absl::Milliseconds(400);

// On these, a read on one host recalls what another holds, and a sync is dear.
constexpr uint32_t kLustre = 0x0bd00bd0;
constexpr uint32_t kGpfs = 0x47504653;

bool HoldsWritesBack(const std::string& path) {
  struct statfs info {};
  if (os::IsOnLocalDisk(path) || statfs(path.c_str(), &info) != 0) return false;
  const auto kind = static_cast<uint32_t>(info.f_type);
  return kind != kLustre && kind != kGpfs;
}

}  // namespace

void Refresh(const std::string& folder) {
  os::Open(folder, O_RDONLY | O_DIRECTORY).IgnoreError();
}

Syncer::Syncer(int fd)
    : fd_(fd),
      is_needed_(HoldsWritesBack(absl::StrCat("/proc/self/fd/", fd))) {}

void Syncer::Tick(absl::Duration now) {
  if (now >= next_sync_) CatchUp();
}

void Syncer::CatchUp() {
  if (!std::exchange(is_behind_, false)) return;
  fdatasync(fd_);
  next_sync_ = os::Uptime() + kSyncInterval;
}

}  // namespace kriger::supervisor
