#include "server/http/hosts.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "os/environment.h"
#include "re2/re2.h"

namespace kriger::server::http {
namespace {

// The HOST of HOST or HOST:PORT, in lower case; empty if it is neither.
std::string NameOf(const std::string& authority) {
  static constexpr LazyRE2 kAuthority = {
      R"((\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::\d{1,5})?)"};
  std::string name;
  RE2::FullMatch(authority, *kAuthority, &name);
  return absl::AsciiStrToLower(name);
}

// No name server can point one of these elsewhere.
bool IsNumeric(const std::string& name) {
  static constexpr LazyRE2 kNumeric = {R"(\[.*\]|\d+(\.\d+){3})"};
  return RE2::FullMatch(name, *kNumeric);
}

absl::Status Refuse(const char* header, const std::string& value) {
  return absl::PermissionDeniedError(absl::StrCat(
      "the ", header, " '", Abbreviate(value, 200),
      "' is not this dashboard's; if it is your proxy's, name it with "
      "`kriger dashboard --allow-host NAME`"));
}

}  // namespace

absl::StatusOr<Hosts> Hosts::For(const v1::OpenDashboardRequest& settings) {
  Hosts hosts;
  const std::string listened = NameOf(settings.listen());
  hosts.own_ = {"localhost", "127.0.0.1", "[::1]", listened};
  hosts.own_.erase("");
  hosts.listens_everywhere_ = listened == "0.0.0.0" || listened == "[::]";
  if (hosts.listens_everywhere_)
    hosts.own_.insert(absl::AsciiStrToLower(os::HostName()));
  for (const std::string& host : settings.allowed_hosts()) {
    if (NameOf(host).empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", Abbreviate(host, 100),
                       "' is not a host's name, such as hub.example.com"));
    }
    hosts.allowed_.insert(NameOf(host));
  }
  return hosts;
}

absl::Status Hosts::Check(const std::string& host,
                          const std::string& origin) const {
  const std::string name = NameOf(host);
  if (!own_.contains(name) && !allowed_.contains(name) &&
      !(listens_everywhere_ && IsNumeric(name))) {
    return Refuse("Host", host);
  }
  if (origin.empty()) return absl::OkStatus();
  static constexpr LazyRE2 kOrigin = {"https?://(.+)"};
  std::string authority;
  if (RE2::FullMatch(origin, *kOrigin, &authority) &&
      (authority == host || allowed_.contains(NameOf(authority)))) {
    return absl::OkStatus();
  }
  return Refuse("Origin", origin);
}

}  // namespace kriger::server::http
