#ifndef KRIGER_CLIENT_AUTOSTART_H_
#define KRIGER_CLIENT_AUTOSTART_H_

#include <string>

#include "absl/status/status.h"
#include "os/home.h"

namespace kriger::client {

// Starts a server for `home` in the background, and returns once one answers
// there. The program is $KRIGER_PROGRAM, or else `program`, which is looked up
// on the PATH if it is a bare name.
absl::Status StartServer(const os::Home& home, const std::string& program);

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_AUTOSTART_H_
