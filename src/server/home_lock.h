#ifndef KRIGER_SERVER_HOME_LOCK_H_
#define KRIGER_SERVER_HOME_LOCK_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "os/files.h"
#include "os/home.h"

namespace kriger::server {

// Makes this process the home's one server. The kernel drops the lock however
// the process ends, so there is never a stale one.
class HomeLock {
 public:
  // Also writes the process id file. ALREADY_EXISTS names the holder.
  static absl::StatusOr<std::unique_ptr<HomeLock>> Acquire(
      const os::Home& home);

  HomeLock(const HomeLock&) = delete;
  HomeLock& operator=(const HomeLock&) = delete;
  // Removes the socket and the process id file.
  ~HomeLock();

 private:
  HomeLock(os::Home home, os::Descriptor file)
      : home_(std::move(home)), file_(std::move(file)) {}

  os::Home home_;
  os::Descriptor file_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_HOME_LOCK_H_
