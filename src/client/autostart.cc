#include "client/autostart.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/spawn.h"

namespace kriger::client {

absl::Status StartServer(const os::Home& home, const std::string& program) {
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
  if (output.ok()) return absl::OkStatus();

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
