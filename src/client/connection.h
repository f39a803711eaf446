#ifndef KRIGER_CLIENT_CONNECTION_H_
#define KRIGER_CLIENT_CONNECTION_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "client/address.h"
#include "client/channel.h"
#include "client/methods.h"
#include "os/entropy.h"
#include "os/home.h"

namespace kriger::client {

struct ConnectionOptions {
  // When empty, $KRIGER_ADDRESS; failing that, the home's socket.
  std::string address;
  // When empty, $KRIGER_TOKEN.
  std::string token;
  // What starts the home's server.
  std::string program = "kriger";
  // How long a server that has answered before may stay away.
  absl::Duration patience = absl::Minutes(2);
};

struct CallOptions {
  absl::Duration timeout = absl::InfiniteDuration();
  // Whether to try again while the server is away.
  bool retry = true;
  bool start_server = true;
  // Ends a call that is not tried again.
  std::stop_token cancel;
};

// A server, across its restarts. Thread-safe.
class Connection {
 public:
  // Reads the settings; nothing is reached or started before the first call.
  static absl::StatusOr<std::unique_ptr<Connection>> Create(
      const ConnectionOptions& options);

  const Address& address() const { return address_; }

  // A request that takes an id gets one, so that it takes effect once however
  // often it is sent.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Request, Response> method,
                                Request request,
                                const CallOptions& options = {}) {
    if constexpr (requires { request.request_id(); }) {
      request.set_request_id(os::RandomId());
    }
    Response response;
    RETURN_IF_ERROR(Send(method.name, request, response, options));
    return response;
  }

  // Listens until the stream ends. When the server dies, `request` is sent
  // again as it then stands, so `listener` can keep its place there. A server
  // that was shut down gives ABORTED, and is not started again.
  template <typename Request, typename Response>
  absl::Status Listen(
      StreamMethod<Request, Response> method, const Request& request,
      const std::type_identity_t<Listener<Response>>& listener) {
    Response buffer;
    return Subscribe(method.name, request, buffer, [&](const Message* message) {
      return listener(message == nullptr ? nullptr : &buffer);
    });
  }

  // Closes the channel; a later call opens another. A server that is ending
  // waits some seconds for the open channels of idle clients.
  void Disconnect();

 private:
  Connection() = default;

  absl::Status Send(const char* method, const Message& request,
                    Message& response, const CallOptions& options);
  absl::Status Subscribe(const char* method, const Message& request,
                         Message& buffer, const Listener<Message>& listener);

  // Runs `use` on the open channel or a new one, and drops one that fails.
  absl::Status Try(bool start_server,
                   const std::function<absl::Status(const Channel&)>& use);
  absl::StatusOr<std::shared_ptr<Channel>> GetChannel(bool start_server);
  // Whether a server that has failed so often, for so long, gets another try.
  bool IsWorthWaiting(int failures, absl::Duration missing) const;
  std::string HintOnSilence() const;
  // Adds what the user needs to know to gRPC's own errors.
  absl::Status Explain(const absl::Status& status) const;

  ConnectionOptions options_;
  Address address_;
  // Set when the server is the home's, and so ours to start.
  std::optional<os::Home> home_;
  std::atomic<bool> has_answered_ = false;
  std::mutex mutex_;
  std::shared_ptr<Channel> channel_;  // Guarded by mutex_.
};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_CONNECTION_H_
