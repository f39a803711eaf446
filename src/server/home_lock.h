#ifndef KRIGER_SERVER_HOME_LOCK_H_
#define KRIGER_SERVER_HOME_LOCK_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "os/files.h"
#include "os/home.h"
#include "os/home_owner.h"
#include "os/pulse.h"

namespace kriger::server {

// Makes this process the home's one server. On a local disk a lock does that,
// which the kernel drops however the process ends. On a shared file system the
// home is kept by a pulse, and is lost to another machine if that stops.
class HomeLock {
 public:
  // Also writes the process id file. Both ALREADY_EXISTS, for a holder on this
  // machine, and UNAVAILABLE, for one on another, name the holder.
  static absl::StatusOr<std::unique_ptr<HomeLock>> Acquire(
      const os::Home& home);

  HomeLock(const HomeLock&) = delete;
  HomeLock& operator=(const HomeLock&) = delete;
  // Removes the socket and the process id file.
  ~HomeLock();

  // Tells other machines the HOST:PORT at which they reach this server.
  void Announce(const std::string& address) const;

  // Ends the process at once if another server has the home, since even a
  // clean exit would harm that one's files. It costs nothing while the pulse is
  // regular. Thread-safe.
  void ExitIfLost();

 private:
  explicit HomeLock(os::Home home)
      : home_(std::move(home)), self_(os::HomeOwner::ThisProcess(home_)) {}

  absl::Status LockFile();
  // Returns the name that the owner's file had before.
  absl::StatusOr<std::string> BecomeOwner();
  bool TakeFile(const std::string& name) const;
  absl::Status Begin(const std::string& former_name);
  void Beat();
  std::string PathOf(const std::string& name) const;

  const os::Home home_;
  const os::HomeOwner self_;
  os::Descriptor file_;
  bool is_held_ = false;
  // In seconds since the boot, with any that the machine has slept.
  std::atomic<int64_t> last_beat_ = 0;
  std::optional<os::Pulse> pulse_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_HOME_LOCK_H_
