// The layout of $KRIGER_HOME.

#ifndef KRIGER_OS_HOME_H_
#define KRIGER_OS_HOME_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace kriger::os {

class Home {
 public:
  // $KRIGER_HOME, or else "kriger" in the XDG data folder. Creates nothing.
  static absl::StatusOr<Home> Find();

  // `path` is absolute.
  explicit Home(std::string path) : path_(std::move(path)) {}

  // Makes the folder if it is missing, and leaves it with mode 0700.
  absl::Status Create() const;

  const std::string& path() const { return path_; }
  std::string socket() const { return path_ + "/kriger.sock"; }
  std::string database() const { return path_ + "/kriger.db"; }
  std::string pid_file() const { return path_ + "/server.pid"; }
  std::string lock_file() const { return path_ + "/server.lock"; }
  std::string owner_folder() const { return path_ + "/server.owner"; }
  std::string server_log() const { return path_ + "/server.log"; }
  // The owner's token, and the hashes of those that have been made for others.
  std::string token_file() const { return path_ + "/token"; }
  std::string tokens_file() const { return path_ + "/tokens"; }
  std::string settings_file() const { return path_ + "/settings.yaml"; }
  // What is being put together; a server empties it when it starts.
  std::string staging() const { return path_ + "/staging"; }
  // A folder for each attempt that the local executor holds.
  std::string attempts() const { return path_ + "/attempts"; }
  // The same for each other executor, in a folder with its name.
  std::string remote() const { return path_ + "/remote"; }
  // What is built or fetched once for many trials.
  std::string cache() const { return path_ + "/cache"; }
  // A folder for each study with a job: its environment and logs.
  std::string studies() const { return path_ + "/studies"; }
  // The trials' own folders, where a job names no other place.
  std::string trials() const { return path_ + "/trials"; }

 private:
  std::string path_;
};

}  // namespace kriger::os

#endif  // KRIGER_OS_HOME_H_
