#ifndef KRIGER_SUPERVISOR_PORTS_H_
#define KRIGER_SUPERVISOR_PORTS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "os/files.h"

namespace kriger::supervisor {

// The addresses of a trial's replicas. While this lives, no other trial on the
// machine is given its ports, whichever home it belongs to.
class Ports {
 public:
  // Replaces {kriger.host.N} and {kriger.port.N}.
  absl::StatusOr<std::string> Substitute(const std::string& text);

  // Chooses one on this machine, unless the replica has one.
  absl::StatusOr<int> PortOf(int replica);

  // Without this, a replica's host is 127.0.0.1.
  void Set(int replica, const std::string& host, int port) {
    hosts_[replica] = host;
    ports_[replica] = port;
  }

 private:
  std::map<int, std::string> hosts_;
  std::map<int, int> ports_;
  std::vector<os::Descriptor> holds_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PORTS_H_
