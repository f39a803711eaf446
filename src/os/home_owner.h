// Which server a home belongs to, told without locks, which on a shared file
// system may be missing, known to one machine only, or held by a dead one.
//
// Home::owner_folder() holds one file, whose name says who the owner is. Of all
// who try to rename that file one succeeds, on every file system.

#ifndef KRIGER_OS_HOME_OWNER_H_
#define KRIGER_OS_HOME_OWNER_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "os/home.h"
#include "os/process_table.h"

namespace kriger::os {

// The file's name while no server runs.
inline constexpr char kNoOwner[] = "nobody";

struct HomeOwner {
  static HomeOwner ThisProcess(const Home& home);
  // Nothing for a name that no server has.
  static std::optional<HomeOwner> FromName(const std::string& name);

  std::string Name() const;
  // Whether its process, if that runs, is one that this process can see.
  bool IsNear() const;

  ProcessId process;
  // The boot and the namespace in which `process` has its meaning.
  std::string scope;
  // The home is not on its machine's own disk, so it keeps touching the file.
  bool has_pulse = false;
  std::string host;
};

// The file's name, or "" if there is none.
absl::StatusOr<std::string> ReadOwnerName(const Home& home);

// Says at which HOST:PORT other machines reach `owner`.
absl::Status WriteOwnerAddress(const Home& home, const HomeOwner& owner,
                               const std::string& address);
// Empty if it has none.
std::string ReadOwnerAddress(const Home& home, const HomeOwner& owner);

// The owner, if it is on another machine and must be taken to be running. It
// takes some seconds to make sure that one is not.
std::optional<HomeOwner> FindDistantOwner(const Home& home);

// Whether `owner`, who is not near, must be taken to be running.
bool MayBeRunning(const Home& home, const HomeOwner& owner);

// UNAVAILABLE: names the machine, and says what to do.
absl::Status DistantOwnerError(const Home& home, const HomeOwner& owner);

}  // namespace kriger::os

#endif  // KRIGER_OS_HOME_OWNER_H_
