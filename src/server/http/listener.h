#ifndef KRIGER_SERVER_HTTP_LISTENER_H_
#define KRIGER_SERVER_HTTP_LISTENER_H_

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "os/files.h"
#include "server/http/exchange.h"

namespace kriger::server::http {

// Accepts connections, and gives each a thread, so that a handler may block.
// Listen and Stop must not be called at once, but a handler may call them.
class Listener {
 public:
  explicit Listener(Handler handle) : handle_(std::move(handle)) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Drain(); }

  // Listens on HOST:PORT instead of where it did, and gives the bound port. If
  // it cannot, nothing changes. `tls` is null for plain HTTP, or outlives this.
  absl::StatusOr<int> Listen(const std::string& address,
                             const TlsIdentity* tls);

  // Takes no further request. Those under way are still answered.
  void Stop();

  // Stops, cuts all connections, and waits for their handlers.
  void Drain();

 private:
  void Accept(const TlsIdentity* tls);
  void Serve(os::Descriptor socket, const TlsIdentity* tls);
  void ShutDownConnections(int how);

  const Handler handle_;
  os::Descriptor socket_;
  std::thread acceptor_;
  std::mutex mutex_;
  std::condition_variable connection_ended_;
  std::set<int> connections_;  // Guarded by mutex_.
};

}  // namespace kriger::server::http

#endif  // KRIGER_SERVER_HTTP_LISTENER_H_
