#include "server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kriger/v1/service.grpc.pb.h"
#include "kriger/version.h"
#include "os/environment.h"
#include "os/socket_path.h"
#include "server/access.h"
#include "server/config_files.h"

namespace kriger::server {
namespace {

using google::protobuf::Empty;
using grpc::ServerContext;
using tuner::Tuner;

constexpr int kMaxRequestBytes = 32 << 20;
// Clients refuse headers above 8 KiB, and a byte may take three there.
constexpr size_t kMaxStatusBytes = 2400;
constexpr absl::Duration kTimeToFinishCalls = absl::Seconds(5);
// gRPC would wait out any deadline for an idle client that is not polling.
constexpr std::chrono::milliseconds kTimeToSendAnswers(200);

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()),
          Abbreviate(status.message(), kMaxStatusBytes)};
}

absl::Status Deliver(absl::Status status, Empty* /*response*/) {
  return status;
}

template <typename Response>
absl::Status Deliver(absl::StatusOr<Response> result, Response* response) {
  ASSIGN_OR_RETURN(*response, std::move(result));
  return absl::OkStatus();
}

// The handler of the RPC `Method`, which only the owner may call.
#define KRIGER_FORWARD(Method, Response)                                       \
  grpc::Status Method(ServerContext* context,                                  \
                      const v1::Method##Request* request,                      \
                      std::add_pointer_t<Response> response) override {        \
    return AsOwner(                                                            \
        *context, [&] { return Deliver(tuner_.Method(*request), response); }); \
  }

class Service final : public v1::Tuner::Service {
 public:
  Service(GrpcServer::Options options, Tuner& tuner, Lifetime& lifetime)
      : options_(std::move(options)), tuner_(tuner), lifetime_(lifetime) {}

  KRIGER_FORWARD(GetStudy, v1::Study)
  KRIGER_FORWARD(ListStudies, v1::ListStudiesResponse)
  KRIGER_FORWARD(StopStudy, v1::Study)
  KRIGER_FORWARD(ResumeStudy, v1::ResumeStudyResponse)
  KRIGER_FORWARD(DeleteStudy, Empty)
  KRIGER_FORWARD(SuggestTrials, v1::SuggestTrialsResponse)
  KRIGER_FORWARD(AddTrial, v1::Trial)
  KRIGER_FORWARD(GetTrial, v1::Trial)
  KRIGER_FORWARD(ListTrials, v1::ListTrialsResponse)
  KRIGER_FORWARD(ListBestTrials, v1::ListBestTrialsResponse)
  KRIGER_FORWARD(CompleteTrial, v1::Trial)
  KRIGER_FORWARD(RenewLease, Empty)
  KRIGER_FORWARD(ReleaseTrial, v1::Trial)
  KRIGER_FORWARD(StopTrial, v1::Trial)
  KRIGER_FORWARD(RetryTrials, v1::RetryTrialsResponse)
  KRIGER_FORWARD(DiscardTrials, v1::DiscardTrialsResponse)

  grpc::Status CreateStudy(ServerContext* context,
                           const v1::CreateStudyRequest* request,
                           v1::CreateStudyResponse* response) override {
    return Submit(*context, &Tuner::CreateStudy, *request, response);
  }

  grpc::Status PreviewStudy(ServerContext* context,
                            const v1::CreateStudyRequest* request,
                            v1::PreviewStudyResponse* response) override {
    return Submit(*context, &Tuner::PreviewStudy, *request, response);
  }

  grpc::Status ReportMetric(ServerContext* context,
                            const v1::ReportMetricRequest* request,
                            v1::ReportMetricResponse* response) override {
    const Lifetime::Call call(lifetime_);
    const absl::StatusOr<Caller> caller = Identify(*context);
    if (!caller.ok()) return ToGrpc(caller.status());
    return ToGrpc(Deliver(tuner_.ReportMetric(*request, caller->attempt_token),
                          response));
  }

  grpc::Status WatchStudy(
      ServerContext* context, const v1::WatchStudyRequest* request,
      grpc::ServerWriter<v1::WatchStudyResponse>* writer) override {
    return AsOwner(*context, [&] {
      return tuner_.WatchStudy(*request, StreamTo(*context, *writer));
    });
  }

  grpc::Status StreamLogs(
      ServerContext* context, const v1::StreamLogsRequest* request,
      grpc::ServerWriter<v1::StreamLogsResponse>* writer) override {
    return AsOwner(*context, [&] {
      return tuner_.StreamLogs(*request, StreamTo(*context, *writer));
    });
  }

  grpc::Status GetServerInfo(ServerContext* context,
                             const v1::GetServerInfoRequest* /*request*/,
                             v1::ServerInfo* info) override {
    return AsOwner(*context, [&] {
      info->set_version(Version());
      info->set_pid(getpid());
      info->set_host(ToUtf8(os::HostName()));
      info->set_home(options_.home.path());
      info->set_cpu_path(search::CpuPathName());
      return absl::OkStatus();
    });
  }

  grpc::Status Shutdown(ServerContext* context,
                        const v1::ShutdownRequest* /*request*/,
                        Empty* /*response*/) override {
    return AsOwner(*context, [&] {
      lifetime_.RequestEnd();
      return absl::OkStatus();
    });
  }

 private:
  absl::StatusOr<Caller> Identify(const ServerContext& context) const {
    const auto& headers = context.client_metadata();
    absl::string_view authorization;
    if (const auto found = headers.find("authorization");
        found != headers.end()) {
      authorization = {found->second.data(), found->second.size()};
    }
    const bool on_home_socket =
        options_.listen.empty() || context.peer().starts_with("unix:");
    return Authenticate(on_home_socket, authorization, options_.token);
  }

  grpc::Status AsOwner(const ServerContext& context,
                       const std::function<absl::Status()>& handle) {
    const Lifetime::Call call(lifetime_);
    const absl::StatusOr<Caller> caller = Identify(context);
    if (!caller.ok()) return ToGrpc(caller.status());
    if (caller->attempt_token) {
      return {grpc::StatusCode::PERMISSION_DENIED,
              "a trial's token can only report that trial's metrics"};
    }
    return ToGrpc(handle());
  }

  template <typename Method, typename Response>
  grpc::Status Submit(const ServerContext& context, Method method,
                      v1::CreateStudyRequest request, Response* response) {
    return AsOwner(context, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const auto warnings, ReadConfig(request));
      RETURN_IF_ERROR(Deliver((tuner_.*method)(request), response));
      response->mutable_warnings()->Add(warnings.begin(), warnings.end());
      return absl::OkStatus();
    });
  }

  template <typename Message>
  static tuner::Stream<Message> StreamTo(const ServerContext& context,
                                         grpc::ServerWriter<Message>& writer) {
    return {
        .write =
            [&writer](const Message& message) { return writer.Write(message); },
        .is_open = [&context] { return !context.IsCancelled(); }};
  }

  const GrpcServer::Options options_;
  Tuner& tuner_;
  Lifetime& lifetime_;
};

#undef KRIGER_FORWARD

class RunningServer final : public GrpcServer {
 public:
  RunningServer(const Options& options, os::SocketPath socket, Tuner& tuner,
                Lifetime& lifetime)
      : socket_(std::move(socket)),
        tuner_(tuner),
        lifetime_(lifetime),
        service_(options, tuner, lifetime) {}

  ~RunningServer() override {
    if (server_ == nullptr) return;
    tuner_.Interrupt();
    lifetime_.AwaitCalls(kTimeToFinishCalls);
    server_->Shutdown(std::chrono::system_clock::now() + kTimeToSendAnswers);
  }

  absl::Status Listen(const Options& options) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // Otherwise two servers could bind one port, and each get half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    builder.RegisterService(&service_);
    builder.AddListeningPort(socket_.address(),
                             grpc::InsecureServerCredentials());
    int port = 0;
    if (!options.listen.empty()) {
      builder.AddListeningPort(options.listen,
                               grpc::InsecureServerCredentials(), &port);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          options.listen.empty()
              ? "cannot listen on " + ToUtf8(options.home.socket())
              : absl::StrCat("cannot listen on ", options.listen,
                             ": the port is in use, or the address is not this "
                             "machine's"));
    }
    if (!options.listen.empty()) {
      tcp_address_ = absl::StrCat(
          options.listen.substr(0, options.listen.rfind(':') + 1), port);
    }
    // gRPC makes it 0755; until now the home's own mode has kept others out.
    return chmod(options.home.socket().c_str(), 0600) == 0
               ? absl::OkStatus()
               : os::ErrnoError("make private", options.home.socket());
  }

  std::string TcpAddress() const override { return tcp_address_; }

 private:
  const os::SocketPath socket_;
  Tuner& tuner_;
  Lifetime& lifetime_;
  Service service_;
  std::unique_ptr<grpc::Server> server_;
  std::string tcp_address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Options& options, Tuner& tuner, Lifetime& lifetime) {
  ASSIGN_OR_RETURN(os::SocketPath socket,
                   os::SocketPath::For(options.home.socket()));
  auto server = std::make_unique<RunningServer>(options, std::move(socket),
                                                tuner, lifetime);
  RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace kriger::server
