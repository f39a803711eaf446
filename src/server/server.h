#ifndef KRIGER_SERVER_SERVER_H_
#define KRIGER_SERVER_SERVER_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "os/home.h"

namespace kriger::server {

struct Options {
  os::Home home;
  // HOST:PORT to listen on as well as the home's socket; port 0 picks one.
  std::string listen;
  // What TCP callers must present. When empty, the home's token file is used,
  // and made if need be.
  std::string token;
  // Absolute paths of the PEM files that encrypt `listen`, or both empty.
  std::string certificate_file;
  std::string key_file;
  // Allows `listen` to reach beyond loopback without them.
  bool insecure = false;
  // Exit after this long with no client and no unfinished work.
  absl::Duration idle_exit = absl::InfiniteDuration();
  // Called once calls are answered, with the TCP address for clients or "".
  std::function<void(const std::string& tcp_address)> on_ready;
};

// Serves until Shutdown, SIGTERM, SIGINT or the idle time, logging to standard
// error. Call it before any thread starts. ALREADY_EXISTS, naming the process
// and its host, means that another server holds the home's lock: that one is
// running, starting or just ending. UNAVAILABLE names one on another machine.
absl::Status Serve(const Options& options);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_SERVER_H_
