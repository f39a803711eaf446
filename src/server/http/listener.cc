#include "server/http/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"

namespace kriger::server::http {
namespace {

// They must leave descriptors and threads for the trials.
constexpr size_t kMaxConnections = 256;
constexpr int kOn = 1;

absl::StatusOr<os::Descriptor> Bind(const std::string& address) {
  const size_t colon = address.rfind(':');
  const std::string host(absl::StripSuffix(
      absl::StripPrefix(absl::string_view(address).substr(0, colon), "["),
      "]"));
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV,
                          .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(
          host.c_str(), address.substr(colon + 1).c_str(), &hints, &found)) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot listen on ", address, ": ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found,
                                                             freeaddrinfo);
  os::Descriptor bound(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // The connections of the server before this one may still hold the port.
  if (!bound.valid() ||
      setsockopt(bound.get(), SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn) !=
          0 ||
      bind(bound.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(bound.get(), SOMAXCONN) != 0) {
    return absl::FailedPreconditionError(
        os::ErrnoError("listen on", address).message());
  }
  return bound;
}

int PortOf(int socket) {
  // An IPv4 address has its port in the same place.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace

absl::StatusOr<int> Listener::Listen(const std::string& address,
                                     const TlsIdentity* tls) {
  ASSIGN_OR_RETURN(os::Descriptor bound, Bind(address));
  Stop();
  socket_ = std::move(bound);
  acceptor_ = std::thread(&Listener::Accept, this, tls);
  return PortOf(socket_.get());
}

void Listener::Stop() {
  if (!acceptor_.joinable()) return;
  shutdown(socket_.get(), SHUT_RDWR);
  acceptor_.join();
  socket_.Close();
  ShutDownConnections(SHUT_RD);
}

void Listener::Drain() {
  Stop();
  ShutDownConnections(SHUT_RDWR);
  std::unique_lock lock(mutex_);
  connection_ended_.wait(lock, [this] { return connections_.empty(); });
}

void Listener::ShutDownConnections(int how) {
  const std::lock_guard lock(mutex_);
  for (const int connection : connections_) shutdown(connection, how);
}

void Listener::Accept(const TlsIdentity* tls) {
  while (true) {
    os::Descriptor socket(
        accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket.valid()) {
      if (errno == EINVAL) return;  // Stop has shut the socket down.
      // Descriptors or memory have run out, for now.
      absl::SleepFor(absl::Milliseconds(50));
      continue;
    }
    const int number = socket.get();
    setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
    const std::lock_guard lock(mutex_);
    if (connections_.size() >= kMaxConnections) continue;
    try {
      std::thread(&Listener::Serve, this, std::move(socket), tls).detach();
      connections_.insert(number);
    } catch (const std::system_error&) {
      continue;  // So have threads.
    }
  }
}

void Listener::Serve(os::Descriptor socket, const TlsIdentity* tls) {
  ServeConnection(socket.get(), tls, handle_);
  const std::lock_guard lock(mutex_);
  connections_.erase(socket.get());
  socket.Close();
  connection_ended_.notify_all();
}

}  // namespace kriger::server::http
