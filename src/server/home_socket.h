#ifndef KRIGER_SERVER_HOME_SOCKET_H_
#define KRIGER_SERVER_HOME_SOCKET_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "os/files.h"
#include "os/home.h"

namespace kriger::server {

// Where the holder of a home's lock binds its socket. Some file systems, such
// as SMB and sshfs, cannot hold one; the home then gets a link to it.
class HomeSocket {
 public:
  explicit HomeSocket(const os::Home& home);
  HomeSocket(const HomeSocket&) = delete;
  HomeSocket& operator=(const HomeSocket&) = delete;
  ~HomeSocket();

  const std::string& path() const { return path_; }

  // Once the socket is bound, makes the home's path lead to it.
  absl::Status Publish();

 private:
  const std::string public_path_;
  std::string path_;
  // Set while the socket is in a temporary folder.
  std::string folder_;
  os::Descriptor socket_file_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_HOME_SOCKET_H_
