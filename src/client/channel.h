// The client's only contact with gRPC.

#ifndef KRIGER_CLIENT_CHANNEL_H_
#define KRIGER_CLIENT_CHANNEL_H_

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/address.h"
#include "google/protobuf/message.h"

namespace kriger::client {

using google::protobuf::Message;

// How long a stream stays silent before its listener gets a turn.
inline constexpr absl::Duration kTick = absl::Milliseconds(50);

// Called with each message of a stream, and with null after every silent tick.
// Returning false ends the stream with OK.
template <typename Response>
using Listener = std::function<bool(const Response*)>;

// Marks this process as one that uses gRPC. It is an error in the forked child
// of such a process, where gRPC's threads are missing and calls would hang.
absl::Status ClaimGrpc();

// Calls to one address, each tried once. Thread-safe. After a failure to
// connect gRPC backs off, so open a new channel to try again at once.
class Channel {
 public:
  // Connects with the first call. `token` may be empty.
  static absl::StatusOr<std::unique_ptr<Channel>> Open(
      const Address& address, const std::string& token);
  ~Channel();

  // `method` is one of kriger.v1.Tuner, unless it is a whole "/SERVICE/NAME".
  absl::Status Call(const char* method, const Message& request,
                    Message& response, absl::Duration timeout,
                    const std::stop_token& cancel = {}) const;

  // Reads each message of a stream into `buffer`, and shows it to `listener`.
  absl::Status Listen(const char* method, const Message& request,
                      Message& buffer, const Listener<Message>& listener) const;

 private:
  struct State;
  explicit Channel(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_CHANNEL_H_
