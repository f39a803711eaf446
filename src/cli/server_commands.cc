#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/daemon.h"
#include "cli/session.h"
#include "client/address.h"
#include "client/autostart.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home_owner.h"
#include "os/process_table.h"
#include "server/server.h"

namespace kriger::cli {
namespace {

Outcome ServeDetached(const server::Options& options) {
  const bool wants_tcp = !options.listen.empty();
  if (!wants_tcp && client::SocketAnswers(options.home.socket()))
    return ExitCode::kDone;
  const absl::StatusOr<std::string> address = StartInBackground(options);
  if (absl::IsAlreadyExists(address.status())) {
    if (!wants_tcp) return ExitCode::kDone;
    return absl::AlreadyExistsError(absl::StrCat(
        address.status().message(),
        "; for --listen to take effect, run `kriger shutdown` first"));
  }
  if (absl::IsUnavailable(address.status()) && !wants_tcp) {
    if (const auto owner = os::FindDistantOwner(options.home)) {
      ASSIGN_OR_RETURN(const client::Route route,
                       client::FindRoute(options.home, *owner));
      return DoneIf(PrintResult(route.address.Text() + "\n"));
    }
  }
  RETURN_IF_ERROR(address.status());
  return DoneIf(PrintResult(wants_tcp ? *address + "\n" : ""));
}

absl::Status ReadTlsFlags(const Arguments& arguments,
                          server::Options& options) {
  if (!arguments.Has("--tls-cert") && !arguments.Has("--tls-key")) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(RefuseBoth(arguments, "--tls-cert", "--insecure"));
  for (const char* flag : {"--listen", "--tls-cert", "--tls-key"}) {
    if (arguments.Text(flag).empty()) {
      return absl::InvalidArgumentError(absl::StrCat("TLS also needs ", flag));
    }
  }
  ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
  options.certificate_file =
      os::ResolvePath(here, arguments.Text("--tls-cert"));
  options.key_file = os::ResolvePath(here, arguments.Text("--tls-key"));
  return absl::OkStatus();
}

// As Connect, but it finds another machine's server without starting one here.
absl::StatusOr<std::unique_ptr<client::Connection>> ConnectToRunning() {
  if (os::GetVariable("KRIGER_ADDRESS")) return Connect();
  ASSIGN_OR_RETURN(const os::Home home, os::Home::Find());
  if (client::SocketAnswers(home.socket())) return Connect();
  const std::optional<os::HomeOwner> owner = os::FindDistantOwner(home);
  if (!owner) return Connect();
  ASSIGN_OR_RETURN(const client::Route route, client::FindRoute(home, *owner));
  return client::Connection::Create(
      {.address = route.address.Text(), .token = route.token});
}

}  // namespace

Outcome Serve(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const os::Home home, os::Home::Find());
  server::Options options = {
      .home = home,
      .listen = arguments.Text("--listen"),
      .token = os::GetVariable("KRIGER_TOKEN").value_or(""),
      .insecure = arguments.Has("--insecure")};
  RETURN_IF_ERROR(ReadTlsFlags(arguments, options));
  ASSIGN_OR_RETURN(options.idle_exit,
                   arguments.Duration("--idle-exit", absl::InfiniteDuration()));
  if (arguments.Has("--detach")) return ServeDetached(options);
  options.on_ready = [](const std::string& address) {
    if (!address.empty()) PrintResult(address + "\n").IgnoreError();
  };
  return DoneIf(ServeOrYield(options));
}

Outcome Shutdown(const Arguments& /*arguments*/) {
  ASSIGN_OR_RETURN(const auto connection, ConnectToRunning());
  const client::Address& address = connection->address();
  const client::CallOptions once = {
      .timeout = kTransitionTime, .retry = false, .start_server = false};
  const auto identify = [&] {
    return connection->Call(client::kGetServerInfo, v1::GetServerInfoRequest(),
                            once);
  };
  const absl::StatusOr<v1::ServerInfo> server = identify();
  if (!server.ok() && !address.socket.empty() &&
      !client::SocketAnswers(address.socket)) {
    Note("No server is running.");
    return ExitCode::kDone;
  }
  RETURN_IF_ERROR(server.status());
  // Over a socket, the server's process is most likely one that we can see.
  const std::optional<os::ProcessInfo> process =
      !address.socket.empty() && server->host() == os::HostName()
          ? os::FindProcess(static_cast<pid_t>(server->pid()))
          : std::nullopt;
  const absl::Status status =
      connection->Call(client::kShutdown, v1::ShutdownRequest(), once).status();
  // It may be gone before its answer is out.
  if (!absl::IsUnavailable(status)) RETURN_IF_ERROR(status);

  const auto is_gone = [&] {
    connection->Disconnect();
    if (process) return !os::IsRunning(process->id);
    const absl::StatusOr<v1::ServerInfo> now = identify();
    return !now.ok() || now->pid() != server->pid();
  };
  for (const absl::Time deadline = absl::Now() + kTransitionTime; !is_gone();) {
    if (absl::Now() > deadline) {
      return absl::DeadlineExceededError(
          absl::StrCat("the server, process ", server->pid(), " on ",
                       server->host(), ", has not ended"));
    }
    absl::SleepFor(kTransitionPoll);
  }
  Note("The server has ended.");
  return ExitCode::kDone;
}

}  // namespace kriger::cli
