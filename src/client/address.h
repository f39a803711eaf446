#ifndef KRIGER_CLIENT_ADDRESS_H_
#define KRIGER_CLIENT_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kriger::client {

// Where a server listens. Either `socket` or `host_and_port` is set.
struct Address {
  // Reads HOST:PORT, tls://HOST:PORT or unix:PATH.
  static absl::StatusOr<Address> Parse(absl::string_view text);

  // As Parse reads it.
  std::string Text() const;

  // Whether it is on this machine, where no proxy could reach it.
  bool IsLocal() const;

  // Absolute, and of any length.
  std::string socket;
  std::string host_and_port;
  bool is_tls = false;
};

// Whether some process accepts connections on the Unix socket at `path`.
bool SocketAnswers(const std::string& path);

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_ADDRESS_H_
