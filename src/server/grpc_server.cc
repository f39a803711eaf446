#include "server/grpc_server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/socket_path.h"
#include "server/call_threads.h"
#include "server/parts.h"
#include "server/router.h"

namespace kriger::server {
namespace {

constexpr int kMaxRequestBytes = 32 << 20;
constexpr absl::Duration kTimeToFinishCalls = absl::Seconds(5);
// gRPC would wait out any deadline for an idle client that is not polling.
constexpr std::chrono::milliseconds kTimeToSendAnswers(200);

// Each worker has a socket, and the usual limit is 1,024 descriptors.
void AllowManyConnections() {
  constexpr rlim_t kWanted = 16384;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kWanted));
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(
    const TlsIdentity* tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls->key(), tls->certificates()});
  return grpc::SslServerCredentials(options);
}

class RunningServer final : public GrpcServer {
 public:
  RunningServer(const Options& options, std::shared_ptr<const TlsIdentity> tls,
                os::SocketPath socket, tuner::Tuner& tuner, TokenTable& tokens,
                Lifetime& lifetime)
      : socket_(std::move(socket)), parts_{options.home,   options.tcp,
                                           std::move(tls), tuner,
                                           tokens,         lifetime} {}

  ~RunningServer() override {
    if (server_ == nullptr) return;
    parts_.tuner.Interrupt();
    parts_.lifetime.AwaitCalls(kTimeToFinishCalls);
    parts_.dashboard.ShutDown();
    server_->Shutdown(std::chrono::system_clock::now() + kTimeToSendAnswers);
    // They make requests of the server until their last call has ended.
    threads_->AwaitUnused();
  }

  absl::Status Listen(const Options& options) {
    // Debian's Abseil would check the order of gRPC's locks at every call.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    // Never undone: after a large answer, gRPC would take ten seconds to end.
    grpc_init();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // Otherwise two servers could bind one port, and each get half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    // Clients keep their own deadlines, and a timer here would wake a thread.
    builder.AddChannelArgument(GRPC_ARG_ENABLE_DEADLINE_CHECKS, 0);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    threads_.emplace(builder.AddCompletionQueue());
    router_ = std::make_unique<Router>(parts_, builder, *threads_);
    for (const auto add : {AddTunerRoutes, AddAdminRoutes, AddDashboardRoutes,
                           AddWorkerRoutes, AddVizierRoutes}) {
      add(*router_);
    }
    builder.AddListeningPort(socket_.address(),
                             grpc::InsecureServerCredentials());
    const std::string& listen = options.tcp.address;
    int port = 0;
    if (!listen.empty()) {
      AllowManyConnections();
      builder.AddListeningPort(listen, CredentialsFor(parts_.tls.get()), &port);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          listen.empty()
              ? "cannot listen on " + ToUtf8(options.socket)
              : absl::StrCat("cannot listen on ", listen,
                             ": the port is in use, or the address is not this "
                             "machine's"));
    }
    router_->Start();
    parts_.dashboard.Start();
    if (!listen.empty()) {
      tcp_address_ =
          absl::StrCat(listen.substr(0, listen.rfind(':') + 1), port);
    }
    // gRPC makes it 0755; until now the home's own mode has kept others out.
    return chmod(options.socket.c_str(), 0600) == 0
               ? absl::OkStatus()
               : os::ErrnoError("make private", options.socket);
  }

  std::string TcpAddress() const override { return tcp_address_; }

 private:
  const os::SocketPath socket_;
  Parts parts_;
  std::unique_ptr<Router> router_;
  std::optional<CallThreads> threads_;
  std::unique_ptr<grpc::Server> server_;
  std::string tcp_address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Options& options, tuner::Tuner& tuner, TokenTable& tokens,
    Lifetime& lifetime) {
  std::shared_ptr<const TlsIdentity> tls;
  if (const TcpListener& tcp = options.tcp; !tcp.certificate_file.empty()) {
    ASSIGN_OR_RETURN(tls,
                     TlsIdentity::Load(tcp.certificate_file, tcp.key_file));
  }
  ASSIGN_OR_RETURN(os::SocketPath socket, os::SocketPath::For(options.socket));
  auto server = std::make_unique<RunningServer>(
      options, std::move(tls), std::move(socket), tuner, tokens, lifetime);
  RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace kriger::server
