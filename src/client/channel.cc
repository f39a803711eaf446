#include "client/channel.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "grpc/grpc.h"
#include "grpcpp/client_context.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/security/credentials.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/socket_path.h"

namespace kriger::client {
namespace {

using Stub = grpc::TemplatedGenericStub<Message, Message>;

// One call, with at most one operation under way at a time.
class Exchange {
 public:
  explicit Exchange(const std::string& token) {
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  }
  ~Exchange() {
    queue.Shutdown();
    while (queue.Next(&tag_, &succeeded_)) {
    }
  }

  // Waits for the operation, and says whether it succeeded.
  bool Await() { return queue.Next(&tag_, &succeeded_) && succeeded_; }

  // The same, but gives `listener` its ticks meanwhile.
  bool Await(const Listener<Message>& listener) {
    while (queue.AsyncNext(&tag_, &succeeded_,
                           absl::ToChronoTime(absl::Now() + kTick)) ==
           grpc::CompletionQueue::TIMEOUT) {
      Tell(listener, nullptr);
    }
    return succeeded_;
  }

  void Tell(const Listener<Message>& listener, const Message* message) {
    if (abandoned_ || listener(message)) return;
    abandoned_ = true;
    context.TryCancel();
  }

  absl::Status Result() const {
    if (abandoned_) return absl::OkStatus();
    // The two libraries number their codes alike.
    return {static_cast<absl::StatusCode>(status.error_code()),
            status.error_message()};
  }

  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  grpc::Status status;

 private:
  void* tag_ = nullptr;
  bool succeeded_ = false;
  bool abandoned_ = false;
};

std::string FullName(const char* method) {
  return absl::StrCat(*method == '/' ? "" : "/kriger.v1.Tuner/", method);
}

grpc::ChannelArguments ArgumentsFor(const Address& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // An error's text travels as metadata, and a config can have many errors.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 1 << 20);
  // A shared pool would hand a new channel the old one's backoff.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (address.IsLocal()) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  } else {
    // Notices a vanished host. Servers allow a ping every five minutes.
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 6 * 60 * 1000);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  return arguments;
}

// Trusts the authorities in $KRIGER_CA_FILE, or else the system's.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const Address& address) {
  if (!address.is_tls) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options;
  if (const auto path = os::GetVariable("KRIGER_CA_FILE")) {
    const absl::StatusOr<std::string> text = os::ReadFile(*path, 0, 16 << 20);
    if (!text.ok() || !absl::StrContains(*text, "-----BEGIN CERTIFICATE")) {
      return absl::InvalidArgumentError(absl::StrCat(
          "KRIGER_CA_FILE: ", text.ok()
                                  ? *path + " holds no certificate in PEM form"
                                  : text.status().message()));
    }
    options.pem_root_certs = *text;
  }
  return grpc::SslCredentials(options);
}

}  // namespace

absl::Status ClaimGrpc() {
  static std::atomic<pid_t> owner = 0;
  pid_t first = 0;
  if (owner.compare_exchange_strong(first, getpid()) || first == getpid()) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "a forked child cannot call the server once its parent has: fork before "
      "connecting, or exec");
}

struct Channel::State {
  std::optional<os::SocketPath> socket;
  std::string token;
  Stub stub;
};

absl::StatusOr<std::unique_ptr<Channel>> Channel::Open(
    const Address& address, const std::string& token) {
  // gRPC aborts the process on metadata that it cannot send.
  if (!std::ranges::all_of(token, absl::ascii_isprint)) {
    return absl::InvalidArgumentError(
        "the token has characters that are not printable ASCII");
  }
  std::optional<os::SocketPath> socket;
  if (!address.socket.empty()) {
    absl::StatusOr<os::SocketPath> found = os::SocketPath::For(address.socket);
    if (!found.ok()) return absl::UnavailableError(found.status().message());
    socket = *std::move(found);
  }
  // Never undone, or gRPC would stop and start its threads between channels.
  static std::once_flag initialized;
  std::call_once(initialized, grpc_init);

  ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(address));
  const Stub stub(grpc::CreateCustomChannel(
      socket ? socket->address() : "dns:///" + address.host_and_port,
      credentials, ArgumentsFor(address)));
  return std::unique_ptr<Channel>(new Channel(
      std::make_unique<State>(State{std::move(socket), token, stub})));
}

Channel::Channel(std::unique_ptr<State> state) : state_(std::move(state)) {}

Channel::~Channel() = default;

absl::Status Channel::Call(const char* method, const Message& request,
                           Message& response, absl::Duration timeout,
                           const std::stop_token& cancel) const {
  Exchange exchange(state_->token);
  if (timeout != absl::InfiniteDuration()) {
    exchange.context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  }
  const auto call = state_->stub.PrepareUnaryCall(
      &exchange.context, FullName(method), request, &exchange.queue);
  call->StartCall();
  call->Finish(&response, &exchange.status, &exchange);
  const std::stop_callback on_cancel(
      cancel, [&exchange] { exchange.context.TryCancel(); });
  exchange.Await();
  return exchange.Result();
}

absl::Status Channel::Listen(const char* method, const Message& request,
                             Message& buffer,
                             const Listener<Message>& listener) const {
  Exchange exchange(state_->token);
  const auto call = state_->stub.PrepareCall(&exchange.context,
                                             FullName(method), &exchange.queue);
  call->StartCall(&exchange);
  if (exchange.Await(listener)) {
    call->WriteLast(request, grpc::WriteOptions(), &exchange);
    exchange.Await(listener);
    while (true) {
      call->Read(&buffer, &exchange);
      if (!exchange.Await(listener)) break;
      exchange.Tell(listener, &buffer);
    }
  }
  call->Finish(&exchange.status, &exchange);
  exchange.Await(listener);
  return exchange.Result();
}

}  // namespace kriger::client
