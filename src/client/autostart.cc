#include "client/autostart.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "client/channel.h"
#include "client/methods.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/spawn.h"

namespace kriger::client {
namespace {

absl::StatusOr<Route> RouteTo(const os::Home& home, absl::string_view address) {
  Route route;
  ASSIGN_OR_RETURN(route.address, Address::Parse(address));
  route.token = os::GetVariable("KRIGER_TOKEN")
                    .value_or(os::ReadFile(home.token_file()).value_or(""));
  absl::StripAsciiWhitespace(&route.token);
  return route;
}

absl::Status Probe(const Route& route) {
  RETURN_IF_ERROR(ClaimGrpc());
  ASSIGN_OR_RETURN(const auto channel,
                   Channel::Open(route.address, route.token));
  v1::ServerInfo info;
  return channel->Call(kGetServerInfo.name, v1::GetServerInfoRequest(), info,
                       absl::Seconds(10));
}

}  // namespace

absl::StatusOr<Route> FindRoute(const os::Home& home,
                                const os::HomeOwner& owner) {
  const absl::Status error = os::DistantOwnerError(home, owner);
  const std::string address = os::ReadOwnerAddress(home, owner);
  if (address.empty()) return error;
  absl::StatusOr<Route> route = RouteTo(home, address);
  const absl::Status answer = route.ok() ? Probe(*route) : route.status();
  if (answer.ok()) return route;
  return absl::UnavailableError(absl::StrCat(error.message(),
                                             "\nCalling it at ", address,
                                             " failed: ", answer.message()));
}

absl::StatusOr<std::optional<Route>> StartServer(const os::Home& home,
                                                 const std::string& program) {
  os::Environment environment = os::CurrentEnvironment();
  environment["KRIGER_HOME"] = home.path();
  const std::string wanted =
      os::GetVariable("KRIGER_PROGRAM").value_or(program);
  const std::optional<std::string> found = os::FindProgram(
      wanted, environment, os::CurrentDirectory().value_or("/"));
  if (!found) {
    return absl::FailedPreconditionError(absl::StrCat(
        "no server is running, and the program '", wanted,
        "' was not found to start one: put kriger on the PATH, or set "
        "KRIGER_PROGRAM to its file"));
  }
  const std::string idle = os::GetVariable("KRIGER_IDLE_EXIT").value_or("10m");
  const absl::StatusOr<std::string> output = os::RunForOutput(
      {.arguments = {*found, "serve", "--detach", "--idle-exit", idle},
       .environment = environment},
      absl::Minutes(5));
  if (output.ok()) {
    // Warnings may come first.
    const absl::string_view text = absl::StripAsciiWhitespace(*output);
    const absl::StatusOr<Route> route =
        RouteTo(home, text.substr(text.rfind('\n') + 1));
    return route.ok() ? std::optional(*route) : std::nullopt;
  }

  // The program's own message says all.
  constexpr absl::string_view kMark = " failed: kriger: ";
  absl::string_view cause = output.status().message();
  if (const size_t mark = cause.find(kMark); mark != absl::string_view::npos) {
    cause.remove_prefix(mark + kMark.size());
  }
  return absl::FailedPreconditionError(
      absl::StrCat("cannot start a server: ", cause));
}

}  // namespace kriger::client
