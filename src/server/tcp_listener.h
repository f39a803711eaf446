// The rules for a TCP port, be it gRPC's or the dashboard's.

#ifndef KRIGER_SERVER_TCP_LISTENER_H_
#define KRIGER_SERVER_TCP_LISTENER_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "os/home.h"

namespace kriger::server {

// `address` is HOST:PORT.
bool IsLoopback(const std::string& address);

// Beyond loopback it must be encrypted, or the user must have waived that.
absl::Status CheckListenAddress(const std::string& address,
                                bool may_reach_others);

// `given`, or else the home's, which is made if need be.
absl::StatusOr<std::string> OwnerToken(const os::Home& home,
                                       const std::string& given);

// Where other machines reach a server that has bound this HOST:PORT, if they
// do.
std::optional<std::string> AddressForOthers(const std::string& bound);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_TCP_LISTENER_H_
