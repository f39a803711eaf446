#include "client/connection.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/autostart.h"
#include "os/clock.h"
#include "os/environment.h"

namespace kriger::client {
namespace {

// A server that has never answered is more likely a wrong address than a slow
// start.
constexpr absl::Duration kFirstPatience = absl::Seconds(3);
// Nor is a server that dies of every call started for ever.
constexpr int kMaxStarts = 8;

// A server that is ending cancels the calls that it has not answered.
bool IsAway(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status);
}

// The tries since the server was last heard.
class Outage {
 public:
  // Counts a failure, and says how long to pause before the next try.
  absl::Duration Fail() {
    if (failures_++ == 0) start_ = os::Uptime();
    return std::min(absl::Milliseconds(5) * (1 << std::min(failures_, 10)),
                    absl::Seconds(1));
  }
  void End() { failures_ = 0; }

  int failures() const { return failures_; }
  absl::Duration length() const { return os::Uptime() - start_; }

 private:
  int failures_ = 0;
  absl::Duration start_;
};

std::string OrVariable(const std::string& value, const char* variable) {
  return value.empty() ? os::GetVariable(variable).value_or("") : value;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Create(
    const ConnectionOptions& options) {
  std::unique_ptr<Connection> connection(new Connection());
  connection->options_ = options;
  std::string& token = connection->options_.token;
  const std::string address = OrVariable(options.address, "KRIGER_ADDRESS");
  if (address.empty()) {
    ASSIGN_OR_RETURN(connection->home_, os::Home::Find());
    connection->address_.socket = connection->home_->socket();
    token.clear();
  } else {
    ASSIGN_OR_RETURN(connection->address_, Address::Parse(address));
    token = OrVariable(token, "KRIGER_TOKEN");
    absl::StripAsciiWhitespace(&token);
  }
  return connection;
}

void Connection::Disconnect() {
  const std::lock_guard lock(mutex_);
  channel_.reset();
}

absl::Status Connection::Send(const char* method, const Message& request,
                              Message& response, const CallOptions& options) {
  Outage outage;
  while (true) {
    const absl::Status status =
        Try(options.start_server, [&](const Channel& channel) {
          return channel.Call(method, request, response, options.timeout,
                              options.cancel);
        });
    if (!IsAway(status) || !options.retry) return Explain(status);
    const absl::Duration pause = outage.Fail();
    if (!IsWorthWaiting(outage.failures(), outage.length())) {
      return Explain(status);
    }
    absl::SleepFor(pause);
  }
}

absl::Status Connection::Subscribe(const char* method, const Message& request,
                                   Message& buffer,
                                   const Listener<Message>& listener) {
  Outage outage;
  while (true) {
    const absl::Duration opened = os::Uptime();
    const absl::Status status =
        Try(/*start_server=*/true, [&](const Channel& channel) {
          return channel.Listen(method, request, buffer,
                                [&](const Message* message) {
                                  if (message != nullptr) outage.End();
                                  return listener(message);
                                });
        });
    if (!IsAway(status)) return Explain(status);
    // gRPC gives up connecting after 20 seconds, so a stream that lasted
    // longer was served, if silent.
    if (os::Uptime() - opened > absl::Seconds(25)) outage.End();
    absl::Duration pause = outage.Fail();
    if (!IsWorthWaiting(outage.failures(), outage.length())) {
      return Explain(status);
    }
    for (; pause > absl::ZeroDuration(); pause -= kTick) {
      if (!listener(nullptr)) return absl::OkStatus();
      absl::SleepFor(std::min(pause, kTick));
    }
  }
}

absl::Status Connection::Try(
    bool start_server, const std::function<absl::Status(const Channel&)>& use) {
  RETURN_IF_ERROR(ClaimGrpc());
  ASSIGN_OR_RETURN(const std::shared_ptr<Channel> channel,
                   GetChannel(start_server));
  absl::Status status = use(*channel);
  if (IsAway(status)) {
    const std::lock_guard lock(mutex_);
    if (channel_ == channel) channel_.reset();
  } else if (!absl::IsDeadlineExceeded(status)) {
    has_answered_ = true;
  }
  return status;
}

absl::StatusOr<std::shared_ptr<Channel>> Connection::GetChannel(
    bool start_server) {
  const std::lock_guard lock(mutex_);
  if (channel_ != nullptr) return channel_;
  if (!address_.socket.empty() && !SocketAnswers(address_.socket)) {
    if (!home_ || !start_server) {
      return absl::UnavailableError("nothing listens there");
    }
    ASSIGN_OR_RETURN(const std::optional<Route> route,
                     StartServer(*home_, options_.program));
    if (route) {
      ASSIGN_OR_RETURN(channel_, Channel::Open(route->address, route->token));
      return channel_;
    }
  }
  ASSIGN_OR_RETURN(channel_, Channel::Open(address_, options_.token));
  return channel_;
}

bool Connection::IsWorthWaiting(int failures, absl::Duration missing) const {
  if (home_) return failures < kMaxStarts && missing < options_.patience;
  return missing < (has_answered_
                        ? options_.patience
                        : std::min(options_.patience, kFirstPatience));
}

std::string Connection::HintOnSilence() const {
  if (home_) return "; see " + home_->server_log();
  if (has_answered_ || !address_.socket.empty()) return "";
  return address_.is_tls
             ? "; if your own authority has signed its certificate, name that "
               "in KRIGER_CA_FILE"
             : "; if it has a certificate, write tls://" + address_.Text();
}

absl::Status Connection::Explain(const absl::Status& status) const {
  if (IsAway(status)) {
    return absl::UnavailableError(
        absl::StrCat("cannot reach the server at ", address_.Text(), ": ",
                     status.message(), HintOnSilence()));
  }
  // Unless Kriger itself has said so, it is gRPC's answer to an unknown call.
  if (absl::IsUnimplemented(status) &&
      !absl::StrContains(status.message(), "Kriger")) {
    return absl::UnimplementedError(absl::StrCat(
        "the server at ", address_.Text(),
        " does not know this call, so it is older than this program: ",
        home_ ? "run `kriger shutdown` and try again"
              : "upgrade it and restart it",
        "; running trials carry on"));
  }
  return status;
}

}  // namespace kriger::client
