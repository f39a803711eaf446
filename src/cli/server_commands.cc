#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "client/address.h"
#include "client/autostart.h"
#include "os/child.h"
#include "os/disk_usage.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home_owner.h"
#include "os/process_table.h"
#include "server/server.h"

namespace kriger::cli {
namespace {

// How long another server may take to start, or to end.
constexpr absl::Duration kTransitionTime = absl::Minutes(1);
// Beyond this, the next server begins a new log.
constexpr int64_t kLongestLog = 16 << 20;
constexpr absl::Duration kPollTime = absl::Milliseconds(10);

// Serves, unless another server answers: that is ALREADY_EXISTS. One that holds
// the lock without answering is starting or ending, so it is waited for.
absl::Status ServeOrYield(const server::Options& options) {
  const absl::Time deadline = absl::Now() + kTransitionTime;
  while (true) {
    absl::Status status = server::Serve(options);
    if (!absl::IsAlreadyExists(status) ||
        client::SocketAnswers(options.home.socket())) {
      return status;
    }
    if (absl::Now() > deadline) {
      return absl::FailedPreconditionError(
          absl::StrCat(status.message(), ", but nothing answers on ",
                       options.home.socket()));
    }
    absl::SleepFor(kPollTime);
  }
}

// Cuts the process loose from its terminal, its folder and every descriptor but
// `kept`, which it returns under a new number.
os::Descriptor BecomeDaemon(int log, int kept) {
  constexpr int kKept = STDERR_FILENO + 1;
  setsid();
  ResetSignals();
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(kept, kKept);
  fcntl(kKept, F_SETFD, FD_CLOEXEC);
  os::CloseFrom(kKept + 1);
  [[maybe_unused]] const int moved = chdir("/");
  return os::Descriptor(kKept);
}

// Serves in a forked child. Its one message to the parent is a status code as a
// byte, then the TCP address or the error.
[[noreturn]] void ServeInBackground(server::Options options, int log,
                                    int pipe) {
  os::Descriptor parent = BecomeDaemon(log, pipe);
  // The parent may have been killed meanwhile.
  IgnoreClosedPipes();
  const auto tell = [&parent](absl::StatusCode code, absl::string_view text) {
    const std::string message =
        absl::StrCat(std::string(1, static_cast<char>(code)), text);
    os::WriteAll(parent.get(), message, "a pipe").IgnoreError();
    parent.Close();
  };
  options.on_ready = [&](const std::string& address) {
    tell(absl::StatusCode::kOk, address);
  };
  const absl::Status status = ServeOrYield(options);
  if (!status.ok() && !absl::IsAlreadyExists(status) &&
      !absl::IsUnavailable(status)) {
    Note(absl::StrCat("kriger: ", status.message()));
  }
  if (parent.valid()) tell(status.code(), status.message());
  _exit(status.ok() ? 0 : 1);
}

// Returns the new server's TCP address, or "", once it answers.
absl::StatusOr<std::string> StartInBackground(const server::Options& options) {
  RETURN_IF_ERROR(options.home.Create());
  if (const std::string path = options.home.server_log();
      os::TreeSize(path) > kLongestLog) {
    std::rename(path.c_str(), (path + ".1").c_str());
  }
  ASSIGN_OR_RETURN(
      const os::Descriptor log,
      os::Open(options.home.server_log(), O_WRONLY | O_APPEND | O_CREAT));
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return os::ErrnoError("make", "a pipe");
  const os::Descriptor reader(ends[0]);
  os::Descriptor writer(ends[1]);
  const pid_t child = fork();
  if (child < 0) return os::ErrnoError("start", "the server");
  if (child == 0) ServeInBackground(options, log.get(), writer.get());

  writer.Close();
  std::string message(PIPE_BUF, '\0');
  message.resize(
      std::max<ssize_t>(read(reader.get(), message.data(), message.size()), 0));
  if (message.starts_with('\0')) return message.substr(1);
  waitpid(child, nullptr, 0);
  if (message.empty()) {
    return absl::InternalError("the server died while starting; see " +
                               options.home.server_log());
  }
  return absl::Status(static_cast<absl::StatusCode>(message[0]),
                      message.substr(1));
}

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
    absl::SleepFor(kPollTime);
  }
  Note("The server has ended.");
  return ExitCode::kDone;
}

}  // namespace kriger::cli
