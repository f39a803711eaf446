#include "client/address.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "os/files.h"
#include "os/socket_path.h"

namespace kriger::client {
namespace {

bool IsHostAndPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == 0 || colon == absl::string_view::npos) return false;
  const absl::string_view host = text.substr(0, colon);
  const absl::string_view digits = text.substr(colon + 1);
  const bool bracketed = host.front() == '[' && host.back() == ']';
  const auto is_allowed = [bracketed](char c) {
    return absl::ascii_isalnum(c) ||
           absl::StrContains(bracketed ? "[]:." : ".-_", c);
  };
  int port = 0;
  return std::ranges::all_of(host, is_allowed) &&
         std::ranges::all_of(digits, absl::ascii_isdigit) &&
         absl::SimpleAtoi(digits, &port) && port > 0 && port <= 65535;
}

}  // namespace

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  absl::string_view path = text;
  if (absl::ConsumePrefix(&path, "unix:") && !path.empty()) {
    // gRPC also spells it unix:///PATH.
    absl::ConsumePrefix(&path, "//");
    if (absl::StartsWith(path, "/"))
      return Address{.socket = std::string(path)};
    ASSIGN_OR_RETURN(const std::string folder, os::CurrentDirectory());
    return Address{.socket = os::ResolvePath(folder, std::string(path))};
  }
  absl::string_view rest = text;
  const bool is_tls = absl::ConsumePrefix(&rest, "tls://");
  if (IsHostAndPort(rest)) {
    return Address{.host_and_port = std::string(rest), .is_tls = is_tls};
  }
  return absl::InvalidArgumentError(
      absl::StrCat("'", text,
                   "' is not a server address: write HOST:PORT, "
                   "tls://HOST:PORT or unix:PATH"));
}

std::string Address::Text() const {
  if (!socket.empty()) return "unix:" + socket;
  return is_tls ? "tls://" + host_and_port : host_and_port;
}

bool Address::IsLocal() const {
  if (!socket.empty()) return true;
  const std::string host =
      absl::AsciiStrToLower(host_and_port.substr(0, host_and_port.rfind(':')));
  return host == "localhost" || host == "[::1]" || host == "[::]" ||
         host == "0.0.0.0" || absl::StartsWith(host, "127.");
}

bool SocketAnswers(const std::string& path) {
  const absl::StatusOr<os::SocketPath> alias = os::SocketPath::For(path);
  if (!alias.ok()) return false;
  sockaddr_un address{.sun_family = AF_UNIX};
  absl::StripPrefix(alias->address(), "unix:")
      .copy(address.sun_path, sizeof(address.sun_path) - 1);
  const os::Descriptor probe(
      ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // EAGAIN is a listener with a full queue.
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address),
                 sizeof(address)) == 0 ||
         errno == EAGAIN;
}

}  // namespace kriger::client
