#include "server/server.h"

#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "config/config.h"
#include "kriger/version.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/log.h"
#include "server/access.h"
#include "server/grpc_server.h"
#include "server/home_lock.h"
#include "server/home_socket.h"
#include "server/lifetime.h"
#include "server/listener_record.h"
#include "tuner/tuner.h"

namespace kriger::server {
namespace {

// With work left over from a crash, it listens where the last server did.
absl::StatusOr<std::unique_ptr<GrpcServer>> StartCalls(
    const GrpcServer::Options& options, tuner::Tuner& tuner,
    Lifetime& lifetime) {
  const ListenerRecord record(options.home);
  const std::optional<TcpListener> last = record.Read();
  if (last && options.listen.empty() && tuner.HasUnfinishedWork()) {
    auto server = GrpcServer::Start(
        {options.home, options.socket, last->address, last->token}, tuner,
        lifetime);
    if (server.ok()) return server;
    os::Log(server.status().message());
  }
  ASSIGN_OR_RETURN(auto server, GrpcServer::Start(options, tuner, lifetime));
  if (options.listen.empty()) {
    record.Remove();
  } else {
    record.Write({.address = server->TcpAddress(), .token = options.token});
  }
  return server;
}

}  // namespace

absl::Status Serve(const Options& options) {
  RETURN_IF_ERROR(options.home.Create());
  ASSIGN_OR_RETURN(const std::string token, PrepareListener(options));
  ASSIGN_OR_RETURN(const auto lifetime, Lifetime::Create());
  // gRPC would unlink a live server's socket, so the lock comes before binding,
  // and goes last.
  ASSIGN_OR_RETURN(const auto lock, HomeLock::Acquire(options.home));
  ASSIGN_OR_RETURN(const std::string program, os::ProgramPath());
  ASSIGN_OR_RETURN(const auto tuner,
                   tuner::Tuner::Open(
                       options.home, os::ParentPath(program),
                       [&](const os::Environment& environment) {
                         return config::LoadSettings(environment, options.home);
                       },
                       [&lock] { lock->ExitIfLost(); }));
  HomeSocket socket(options.home);
  ASSIGN_OR_RETURN(const auto server, StartCalls({options.home, socket.path(),
                                                  options.listen, token},
                                                 *tuner, *lifetime));
  RETURN_IF_ERROR(socket.Publish());

  const std::string tcp_address = server->TcpAddress();
  if (const auto address = AddressForOthers(tcp_address))
    lock->Announce(*address);
  os::Log(absl::StrCat("Kriger ", Version(), " serves ", options.home.path(),
                       " from ", os::HostName(),
                       tcp_address.empty() ? "" : " on ", tcp_address));
  if (options.on_ready) options.on_ready(tcp_address);
  const std::string why = lifetime->AwaitEnd(
      options.idle_exit, [&tuner] { return tuner->HasUnfinishedWork(); });
  lock->ExitIfLost();
  ListenerRecord(options.home).Remove();
  os::Log("shutting down " + why);
  return absl::OkStatus();
}

}  // namespace kriger::server
