#include "server/tcp_listener.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/entropy.h"
#include "os/environment.h"
#include "os/files.h"
#include "re2/re2.h"
#include "tuner/launcher.h"

namespace kriger::server {
namespace {

absl::StatusOr<std::string> HomeToken(const os::Home& home) {
  if (!os::Exists(home.token_file())) {
    RETURN_IF_ERROR(os::ReplaceFile(home.token_file(), os::RandomId() + "\n",
                                    os::Durability::kSurvivesPowerCut));
  }
  ASSIGN_OR_RETURN(const std::string text, os::ReadFile(home.token_file()));
  return std::string(absl::StripAsciiWhitespace(text));
}

}  // namespace

bool IsLoopback(const std::string& address) {
  static constexpr LazyRE2 kLoopback = {
      R"((localhost|127(\.\d{1,3}){3}|\[::1\]):\d+)"};
  return RE2::FullMatch(address, *kLoopback);
}

absl::Status CheckListenAddress(const std::string& address,
                                bool may_reach_others) {
  static constexpr LazyRE2 kAddress = {
      R"((\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5}))"};
  std::string host;
  int port = 0;
  if (!RE2::FullMatch(address, *kAddress, &host, &port) || port > 65535 ||
      host == "unix" || host == "unix-abstract") {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot listen on '", Abbreviate(address, 100),
                     "': give HOST:PORT, such as 127.0.0.1:7700"));
  }
  if (may_reach_others || IsLoopback(address)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      address,
      " is reachable from other machines, and the token would travel "
      "unencrypted: give `kriger serve` --tls-cert and --tls-key, listen on "
      "127.0.0.1 behind an SSH tunnel, or add --insecure on a network that you "
      "trust"));
}

absl::StatusOr<std::string> OwnerToken(const os::Home& home,
                                       const std::string& given) {
  std::string token = given;
  if (token.empty()) {
    ASSIGN_OR_RETURN(token, HomeToken(home));
  }
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph) ||
      absl::StartsWith(token, tuner::kAttemptTokenPrefix)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the server's token must be printable ASCII without spaces, and not "
        "start with '",
        tuner::kAttemptTokenPrefix, "'"));
  }
  return token;
}

std::optional<std::string> AddressForOthers(const std::string& bound) {
  if (bound.empty() || IsLoopback(bound)) return std::nullopt;
  const std::string host = bound.substr(0, bound.rfind(':'));
  const bool is_any = host == "0.0.0.0" || host == "[::]";
  return is_any ? os::HostName() + bound.substr(host.size()) : bound;
}

}  // namespace kriger::server
