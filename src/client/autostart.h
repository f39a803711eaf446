#ifndef KRIGER_CLIENT_AUTOSTART_H_
#define KRIGER_CLIENT_AUTOSTART_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/address.h"
#include "os/home.h"
#include "os/home_owner.h"

namespace kriger::client {

// The way to a server on another machine that shares the home.
struct Route {
  Address address;
  std::string token;
};

// Starts a server for `home` in the background, and returns once one answers
// there, or else the way to the one that another machine runs. The program is
// $KRIGER_PROGRAM, or else `program`, which is looked up on the PATH if it is a
// bare name.
absl::StatusOr<std::optional<Route>> StartServer(const os::Home& home,
                                                 const std::string& program);

// The way to `owner`, if it listens on TCP and answers there. The error names
// its machine, and says what to do.
absl::StatusOr<Route> FindRoute(const os::Home& home,
                                const os::HomeOwner& owner);

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_AUTOSTART_H_
