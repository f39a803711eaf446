#ifndef KRIGER_OS_SOCKET_PATH_H_
#define KRIGER_OS_SOCKET_PATH_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "os/files.h"

namespace kriger::os {

// A gRPC address for a Unix socket at any path. A socket's address holds 107
// bytes and gRPC reads it as a URI, so a long or unusual path is reached
// through its open folder in /proc/self/fd. Valid while this object lives.
class SocketPath {
 public:
  static absl::StatusOr<SocketPath> For(const std::string& path);

  // "unix:...".
  const std::string& address() const { return address_; }

 private:
  SocketPath(const std::string& path, Descriptor folder)
      : address_("unix:" + path), folder_(std::move(folder)) {}

  std::string address_;
  Descriptor folder_;
};

}  // namespace kriger::os

#endif  // KRIGER_OS_SOCKET_PATH_H_
