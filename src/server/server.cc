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
#include "server/grpc_server.h"
#include "server/home_lock.h"
#include "server/home_socket.h"
#include "server/lifetime.h"
#include "server/listener_record.h"
#include "server/tcp_listener.h"
#include "server/tls.h"
#include "server/token_table.h"
#include "tuner/tuner.h"

namespace kriger::server {
namespace {

absl::StatusOr<TcpListener> PrepareListener(const Options& options) {
  TcpListener tcp{.address = options.listen,
                  .certificate_file = options.certificate_file,
                  .key_file = options.key_file};
  if (tcp.address.empty()) return tcp;
  const bool is_encrypted = !tcp.certificate_file.empty();
  RETURN_IF_ERROR(
      CheckListenAddress(tcp.address, is_encrypted || options.insecure));
  // Before any trial is launched.
  if (is_encrypted) {
    RETURN_IF_ERROR(
        TlsIdentity::Load(tcp.certificate_file, tcp.key_file).status());
  }
  ASSIGN_OR_RETURN(tcp.token, OwnerToken(options.home, options.token));
  return tcp;
}

// With work left over from a crash, it listens where the last server did, and
// leaves that in `options`.
absl::StatusOr<std::unique_ptr<GrpcServer>> StartCalls(
    GrpcServer::Options& options, tuner::Tuner& tuner, TokenTable& tokens,
    Lifetime& lifetime) {
  const ListenerRecord record(options.home);
  const std::optional<TcpListener> last = record.Read();
  if (last && options.tcp.address.empty() && tuner.HasUnfinishedWork()) {
    auto server = GrpcServer::Start({options.home, options.socket, *last},
                                    tuner, tokens, lifetime);
    if (server.ok()) {
      options.tcp = *last;
      return server;
    }
    os::Log(server.status().message());
  }
  ASSIGN_OR_RETURN(auto server,
                   GrpcServer::Start(options, tuner, tokens, lifetime));
  options.tcp.address = server->TcpAddress();
  if (options.tcp.address.empty()) {
    record.Remove();
  } else {
    record.Write(options.tcp);
  }
  return server;
}

}  // namespace

absl::Status Serve(const Options& options) {
  RETURN_IF_ERROR(options.home.Create());
  ASSIGN_OR_RETURN(const TcpListener tcp, PrepareListener(options));
  ASSIGN_OR_RETURN(const auto lifetime, Lifetime::Create());
  // gRPC would unlink a live server's socket, so the lock comes before binding,
  // and goes last.
  ASSIGN_OR_RETURN(const auto lock, HomeLock::Acquire(options.home));
  ASSIGN_OR_RETURN(const auto tokens, TokenTable::Load(options.home));
  ASSIGN_OR_RETURN(const std::string program, os::ProgramPath());
  ASSIGN_OR_RETURN(const auto tuner,
                   tuner::Tuner::Open(
                       options.home, os::ParentPath(program),
                       [&](const os::Environment& environment) {
                         return config::LoadSettings(environment, options.home);
                       },
                       [&lock] { lock->ExitIfLost(); }));
  HomeSocket socket(options.home);
  GrpcServer::Options calls{options.home, socket.path(), tcp};
  ASSIGN_OR_RETURN(const auto server,
                   StartCalls(calls, *tuner, *tokens, *lifetime));
  RETURN_IF_ERROR(socket.Publish());

  const std::string scheme = calls.tcp.certificate_file.empty() ? "" : "tls://";
  const std::string tcp_address = scheme + calls.tcp.address;
  if (const auto address = AddressForOthers(calls.tcp.address))
    lock->Announce(scheme + *address);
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
