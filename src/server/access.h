// Who may call the server. It runs commands, so reaching it means running code.

#ifndef KRIGER_SERVER_ACCESS_H_
#define KRIGER_SERVER_ACCESS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/server.h"

namespace kriger::server {

struct Caller {
  // Set for a trial, which may only report. The tuner checks the token itself.
  std::optional<std::string> attempt_token;
};

// The home's socket admits its owner alone, who needs no token there. Anywhere
// else `authorization`, the header's value, must carry `owner_token`.
absl::StatusOr<Caller> Authenticate(bool on_home_socket,
                                    absl::string_view authorization,
                                    absl::string_view owner_token);

// Checks `options.listen`, and gives the token for it: empty if there is none.
absl::StatusOr<std::string> PrepareListener(const Options& options);

// Where other machines reach a server that has bound this HOST:PORT, if they
// do.
std::optional<std::string> AddressForOthers(const std::string& bound);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_ACCESS_H_
