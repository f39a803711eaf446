#include "server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kriger/internal/workers.grpc.pb.h"
#include "kriger/v1/dashboard.grpc.pb.h"
#include "kriger/v1/service.grpc.pb.h"
#include "kriger/version.h"
#include "os/environment.h"
#include "os/socket_path.h"
#include "server/access.h"
#include "server/call_table.h"
#include "server/call_threads.h"
#include "server/calls.h"
#include "server/config_files.h"
#include "server/dashboard.h"

namespace kriger::server {
namespace {

using google::protobuf::Empty;
using grpc::ServerContext;
using tuner::Tuner;

constexpr int kMaxRequestBytes = 32 << 20;
constexpr absl::Duration kTimeToFinishCalls = absl::Seconds(5);
// gRPC would wait out any deadline for an idle client that is not polling.
constexpr std::chrono::milliseconds kTimeToSendAnswers(200);

absl::StatusOr<Empty> AsResult(const absl::Status& status) {
  RETURN_IF_ERROR(status);
  return Empty();
}

template <typename Response>
const absl::StatusOr<Response>& AsResult(
    const absl::StatusOr<Response>& result) {
  return result;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

// Each worker has a socket, and the usual limit is 1,024 descriptors.
void AllowManyConnections() {
  constexpr rlim_t kWanted = 16384;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kWanted));
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status RefuseTrial() {
  return absl::PermissionDeniedError(
      "a trial's token can only report that trial's metrics");
}

// Checks each call's caller, and hands the call to the tuner. The handler of a
// public call also serves it over HTTP.
class Service {
 public:
  Service(GrpcServer::Options options, Tuner& tuner, Lifetime& lifetime)
      : options_(std::move(options)), tuner_(tuner), lifetime_(lifetime) {
    info_.set_version(Version());
    info_.set_pid(getpid());
    info_.set_host(ToUtf8(os::HostName()));
    info_.set_home(options_.home.path());
    info_.set_cpu_path(search::CpuPathName());
  }

  void Register(grpc::ServerBuilder& builder) {
    builder.RegisterService(&stubs_);
    builder.RegisterService(&dashboard_stubs_);
    builder.RegisterService(&worker_stubs_);
  }

  Dashboard& dashboard() { return dashboard_; }

  // Begins to take calls, once the server has been built.
  void Start(CallThreads& threads) {
    threads_ = &threads;
#define KRIGER_FORWARD(Name) Forward(&Stubs::Request##Name, &Tuner::Name)
    KRIGER_FORWARD(GetStudy);
    KRIGER_FORWARD(ListStudies);
    KRIGER_FORWARD(StopStudy);
    KRIGER_FORWARD(ResumeStudy);
    KRIGER_FORWARD(DeleteStudy);
    KRIGER_FORWARD(WatchStudy);
    KRIGER_FORWARD(ExplainStudy);
    KRIGER_FORWARD(PredictSlices);
    KRIGER_FORWARD(PredictContour);
    KRIGER_FORWARD(SuggestTrials);
    KRIGER_FORWARD(AddTrial);
    KRIGER_FORWARD(EnqueueTrials);
    KRIGER_FORWARD(GetTrial);
    KRIGER_FORWARD(ListTrials);
    KRIGER_FORWARD(ListBestTrials);
    KRIGER_FORWARD(ConfirmTrials);
    KRIGER_FORWARD(ListConfirmations);
    KRIGER_FORWARD(ImportTrials);
    KRIGER_FORWARD(CompleteTrial);
    KRIGER_FORWARD(RenewLease);
    KRIGER_FORWARD(ReleaseTrial);
    KRIGER_FORWARD(StopTrial);
    KRIGER_FORWARD(RetryTrials);
    KRIGER_FORWARD(DiscardTrials);
    KRIGER_FORWARD(StreamLogs);
    KRIGER_FORWARD(ListArtifacts);
    KRIGER_FORWARD(ReadArtifact);
#undef KRIGER_FORWARD
    Submit(&Stubs::RequestCreateStudy, &Tuner::CreateStudy);
    Submit(&Stubs::RequestPreviewStudy, &Tuner::PreviewStudy);
    ServeAnyone(
        &Stubs::RequestReportMetric, [this](const Caller& caller, auto& call) {
          tuner_.ReportMetric(
              {.request = &call.request(),
               .attempt_token = caller.attempt_token,
               .answer = [&call](const auto& result) { call.Finish(result); }});
        });
    ServeOwner(&Stubs::RequestUpdateStudy, [this](auto& call) {
      call.Finish(UpdateStudy(options_.home, tuner_, call.request()));
    });
    ServeOwner(&Stubs::RequestGetServerInfo,
               [this](auto& call) { call.Finish(info_); });
    ServeOwner(&Stubs::RequestShutdown, [this](auto& call) {
      lifetime_.RequestEnd();
      call.Finish(Empty());
    });
    ServeOwner(&WorkerStubs::RequestCheckIn, [this](auto& call) {
      tuner_.workers().CheckIn(
          call.request(), [&call](const auto& result) { call.Finish(result); });
    });
    ServeOwner(&WorkerStubs::RequestRelay, [this](auto& call) {
      call.Finish(tuner_.workers().Relay(call.request()));
    });
    Forward(&DashboardStubs::RequestTabulateTrials, &Tuner::TabulateTrials);
    Forward(&DashboardStubs::RequestBatchGetTrials, &Tuner::BatchGetTrials);
    ServeOwner(&DashboardStubs::RequestCloseDashboard, [this](auto& call) {
      call.Finish(AsResult(dashboard_.Close()));
    });
    ServeOwner(&DashboardStubs::RequestOpenDashboard, [this](auto& call) {
      call.Finish(dashboard_.Open(call.request()));
    });
  }

 private:
  using Stubs = v1::Tuner::AsyncService;
  using DashboardStubs = v1::Dashboard::AsyncService;
  using WorkerStubs = internal::Workers::AsyncService;

  // The stubs that derive from `Base`.
  template <typename Base>
  Base& StubsWith() {
    if constexpr (std::is_base_of_v<Base, Stubs>) {
      return stubs_;
    } else if constexpr (std::is_base_of_v<Base, DashboardStubs>) {
      return dashboard_stubs_;
    } else {
      return worker_stubs_;
    }
  }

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

  // `handle` takes the Caller and the Call.
  template <typename Base, typename Request, typename Writer, typename Handler>
  void ServeAnyone(void (Base::*await)(ServerContext*, Request*, Writer*,
                                       grpc::CompletionQueue*,
                                       grpc::ServerCompletionQueue*, void*),
                   Handler handle) {
    using ThisCall = Call<Request, Writer>;
    table_.Add<Request, typename ThisCall::Response>(handle);
    const auto method = std::make_shared<Method<ThisCall>>(Method<ThisCall>{
        .threads = *threads_,
        .await =
            [this, await](ServerContext* context, Request* request,
                          Writer* writer, Event* arrived) {
              (StubsWith<Base>().*await)(context, request, writer,
                                         threads_->queue(), threads_->queue(),
                                         arrived);
            },
        .handle =
            [this, handle](ThisCall& call) {
              const Lifetime::Call under_way(lifetime_);
              if (const auto caller = Identify(call.context()); caller.ok()) {
                handle(*caller, call);
              } else {
                call.Finish(caller.status());
              }
            }});
    methods_.push_back(method);
    ThisCall::Await(*method);
  }

  template <typename Await, typename Handler>
  void ServeOwner(Await await, Handler handle) {
    ServeAnyone(await, [handle](const Caller& caller, auto& call) {
      if (caller.attempt_token) {
        call.Finish(RefuseTrial());
      } else {
        handle(call);
      }
    });
  }

  template <typename Await, typename Result, typename Request>
  void Forward(Await await, Result (Tuner::*method)(const Request&)) {
    ServeOwner(await, [this, method](auto& call) {
      call.Finish(AsResult((tuner_.*method)(call.request())));
    });
  }

  template <typename Await, typename Request, typename Stream>
  void Forward(Await await,
               absl::Status (Tuner::*method)(const Request&, const Stream&)) {
    ServeOwner(await, [this, method](auto& call) {
      call.Finish((tuner_.*method)(call.request(), call.stream()));
    });
  }

  template <typename Await, typename Result>
  void Submit(Await await,
              Result (Tuner::*method)(const v1::CreateStudyRequest&)) {
    const auto submit = [this,
                         method](v1::CreateStudyRequest request) -> Result {
      ASSIGN_OR_RETURN(const auto warnings, ReadConfig(options_.home, request));
      ASSIGN_OR_RETURN(auto response, (tuner_.*method)(request));
      response.mutable_warnings()->Add(warnings.begin(), warnings.end());
      return response;
    };
    ServeOwner(await,
               [submit](auto& call) { call.Finish(submit(call.request())); });
  }

  const GrpcServer::Options options_;
  Tuner& tuner_;
  Lifetime& lifetime_;
  v1::ServerInfo info_;
  Stubs stubs_;
  DashboardStubs dashboard_stubs_;
  WorkerStubs worker_stubs_;
  CallThreads* threads_ = nullptr;
  std::vector<std::shared_ptr<void>> methods_;
  CallTable table_;
  Dashboard dashboard_{options_.home, options_.token, table_, lifetime_};
};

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
    service_.dashboard().ShutDown();
    server_->Shutdown(std::chrono::system_clock::now() + kTimeToSendAnswers);
    // They make requests of the server until their last call has ended.
    threads_->AwaitUnused();
  }

  absl::Status Listen(const Options& options) {
    // Debian's Abseil would check the order of gRPC's locks at every call.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // Otherwise two servers could bind one port, and each get half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    // Clients keep their own deadlines, and a timer here would wake a thread.
    builder.AddChannelArgument(GRPC_ARG_ENABLE_DEADLINE_CHECKS, 0);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    service_.Register(builder);
    threads_.emplace(builder.AddCompletionQueue());
    builder.AddListeningPort(socket_.address(),
                             grpc::InsecureServerCredentials());
    int port = 0;
    if (!options.listen.empty()) {
      AllowManyConnections();
      builder.AddListeningPort(options.listen,
                               grpc::InsecureServerCredentials(), &port);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          options.listen.empty()
              ? "cannot listen on " + ToUtf8(options.socket)
              : absl::StrCat("cannot listen on ", options.listen,
                             ": the port is in use, or the address is not this "
                             "machine's"));
    }
    service_.Start(*threads_);
    service_.dashboard().Start();
    if (!options.listen.empty()) {
      tcp_address_ = absl::StrCat(
          options.listen.substr(0, options.listen.rfind(':') + 1), port);
    }
    // gRPC makes it 0755; until now the home's own mode has kept others out.
    return chmod(options.socket.c_str(), 0600) == 0
               ? absl::OkStatus()
               : os::ErrnoError("make private", options.socket);
  }

  std::string TcpAddress() const override { return tcp_address_; }

 private:
  const os::SocketPath socket_;
  Tuner& tuner_;
  Lifetime& lifetime_;
  Service service_;
  std::optional<CallThreads> threads_;
  std::unique_ptr<grpc::Server> server_;
  std::string tcp_address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Options& options, Tuner& tuner, Lifetime& lifetime) {
  ASSIGN_OR_RETURN(os::SocketPath socket, os::SocketPath::For(options.socket));
  auto server = std::make_unique<RunningServer>(options, std::move(socket),
                                                tuner, lifetime);
  RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace kriger::server
