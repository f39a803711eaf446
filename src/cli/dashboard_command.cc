#include <fcntl.h>

#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "client/dashboard_methods.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"
#include "os/spawn.h"

namespace kriger::cli {
namespace {

std::string PercentEncode(const std::string& text) {
  std::string encoded;
  for (const unsigned char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.') {
      encoded += static_cast<char>(c);
    } else {
      absl::StrAppend(&encoded, "%", absl::Hex(c, absl::kZeroPad2));
    }
  }
  return encoded;
}

// The program that shows a page to the user, if one is sitting here.
std::optional<std::string> FindBrowser() {
  if (auto chosen = os::GetVariable("BROWSER"))
    return chosen->substr(0, chosen->find(':'));
  const bool has_desktop =
      os::GetVariable("DISPLAY") || os::GetVariable("WAYLAND_DISPLAY");
  if (!has_desktop || os::GetVariable("SSH_CONNECTION")) return std::nullopt;
  return "xdg-open";
}

// Other users can read a command line, so the browser gets a private file that
// leads to the link, and not the token itself.
absl::Status OpenInBrowser(const std::string& browser,
                           const std::string& link) {
  ASSIGN_OR_RETURN(const os::Home home, os::Home::Find());
  RETURN_IF_ERROR(home.Create());
  const std::string path = home.path() + "/dashboard.html";
  RETURN_IF_ERROR(os::ReplaceFile(
      path,
      absl::StrCat(
          R"(<!doctype html><meta http-equiv="refresh" content="0;url=)", link,
          "\">\n"),
      os::Durability::kSurvivesKill));
  ASSIGN_OR_RETURN(const os::Descriptor nowhere,
                   os::Open("/dev/null", O_WRONLY));
  return os::Spawn({.arguments = {browser, path},
                    .environment = os::CurrentEnvironment()},
                   nowhere.get(), nowhere.get())
      .status();
}

Outcome CloseDashboard(const Arguments& arguments) {
  for (const char* other : {"STUDY", "--listen", "--insecure", "--allow-host"})
    RETURN_IF_ERROR(RefuseBoth(arguments, "--close", other));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  RETURN_IF_ERROR(
      connection->Call(client::kCloseDashboard, v1::CloseDashboardRequest())
          .status());
  Note("The dashboard is closed.");
  return ExitCode::kDone;
}

}  // namespace

Outcome Dashboard(const Arguments& arguments) {
  if (arguments.Has("--close")) return CloseDashboard(arguments);
  std::string route = "/";
  if (arguments.Has("STUDY")) {
    ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
    route = "/studies/" + PercentEncode(session.study.config().name());
  }
  v1::OpenDashboardRequest request;
  request.set_listen(ToUtf8(arguments.Text("--listen")));
  request.set_insecure(arguments.Has("--insecure"));
  for (const std::string& host : arguments.All("--allow-host"))
    request.add_allowed_hosts(ToUtf8(host));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  ASSIGN_OR_RETURN(const v1::OpenDashboardResponse opened,
                   connection->Call(client::kOpenDashboard, request));
  ASSIGN_OR_RETURN(
      const v1::ServerInfo server,
      connection->Call(client::kGetServerInfo, v1::GetServerInfoRequest()));

  // After the "#", the token reaches no proxy and no log.
  const std::string& address = opened.address();
  const std::string link =
      absl::StrCat(opened.tls() ? "https://" : "http://", address, "/#", route,
                   "?token=", PercentEncode(opened.token()));
  RETURN_IF_ERROR(PrintResult(link + "\n"));
  const bool is_here = server.host() == os::HostName();
  if (address.starts_with("127.") &&
      (!is_here || os::GetVariable("SSH_CONNECTION"))) {
    Note(absl::StrCat("To reach it from another machine, run there: ssh -N -L ",
                      address.substr(address.rfind(':') + 1), ":", address, " ",
                      server.host()));
  }
  const std::optional<std::string> browser = FindBrowser();
  if (browser && is_here && !arguments.Has("--no-open")) {
    if (const absl::Status status = OpenInBrowser(*browser, link); !status.ok())
      Warn(absl::StrCat("no browser was opened: ", status.message()));
  }
  return ExitCode::kDone;
}

}  // namespace kriger::cli
