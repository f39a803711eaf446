#include "supervisor/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/entropy.h"
#include "re2/re2.h"

namespace kriger::supervisor {
namespace {

// Below the range from which the kernel gives ports to outgoing connections.
constexpr int kFirstPort = 20000;
constexpr int kPortCount = 10000;

// Invalid, with errno set, if that fails.
template <typename Address>
os::Descriptor Bind(int family, const Address& address,
                    size_t size = sizeof(Address)) {
  os::Descriptor bound(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bound.valid() &&
      bind(bound.get(), reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(size)) != 0) {
    bound.Close();
  }
  return bound;
}

// An abstract name has the same scope as the port, and ends with its process.
os::Descriptor Hold(int port) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string name = absl::StrCat("kriger-port-", port);
  name.copy(&address.sun_path[1], name.size());
  return Bind(AF_UNIX, address,
              offsetof(sockaddr_un, sun_path) + 1 + name.size());
}

// Servers such as PyTorch's listen on all addresses, of both families.
bool IsFree(int port) {
  const uint16_t number = htons(static_cast<uint16_t>(port));
  const sockaddr_in v4{.sin_family = AF_INET, .sin_port = number};
  const sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = number};
  if (!Bind(AF_INET, v4).valid()) return false;
  const os::Descriptor bound = Bind(AF_INET6, v6);
  return bound.valid() || errno != EADDRINUSE;
}

}  // namespace

absl::StatusOr<std::string> Ports::Substitute(const std::string& text) {
  if (!absl::StrContains(text, "{kriger.")) return text;
  static const LazyRE2 kNext = {R"((?s)(.*?)\{kriger\.(host|port)\.(\d+)\})",
                                RE2::Latin1};
  re2::StringPiece rest(text);
  std::string result;
  std::string before;
  std::string kind;
  for (int replica = 0;
       RE2::Consume(&rest, *kNext, &before, &kind, &replica);) {
    result += before;
    if (kind == "host") {
      const std::string host =
          hosts_.contains(replica) ? hosts_[replica] : "127.0.0.1";
      const bool needs_brackets =
          absl::StrContains(host, ':') && rest.starts_with(":{kriger.port.");
      result += needs_brackets ? absl::StrCat("[", host, "]") : host;
    } else {
      ASSIGN_OR_RETURN(const int port, PortOf(replica));
      absl::StrAppend(&result, port);
    }
  }
  return result.append(rest.data(), rest.size());
}

absl::StatusOr<int> Ports::PortOf(int replica) {
  if (ports_.contains(replica)) return ports_[replica];
  const auto start = static_cast<int>(os::RandomBits() % kPortCount);
  for (int i = 0; i < kPortCount; ++i) {
    const int port = kFirstPort + (start + i) % kPortCount;
    os::Descriptor hold = Hold(port);
    if (!hold.valid() || !IsFree(port)) continue;
    holds_.push_back(std::move(hold));
    return ports_[replica] = port;
  }
  return absl::UnavailableError(
      absl::StrCat("no port from ", kFirstPort, " to ",
                   kFirstPort + kPortCount - 1, " is free for its replicas"));
}

}  // namespace kriger::supervisor
