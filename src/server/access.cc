#include "server/access.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/tokens.h"
#include "os/entropy.h"
#include "os/environment.h"
#include "os/files.h"
#include "re2/re2.h"
#include "tuner/launcher.h"

namespace kriger::server {
namespace {

constexpr LazyRE2 kLoopback = {R"(localhost|127(\.\d{1,3}){3}|\[::1\])"};

absl::Status CheckAddress(const Options& options) {
  static constexpr LazyRE2 kAddress = {
      R"((\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5}))"};
  std::string host;
  int port = 0;
  if (!RE2::FullMatch(options.listen, *kAddress, &host, &port) ||
      port > 65535 || host == "unix" || host == "unix-abstract") {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot listen on '", Abbreviate(options.listen, 100),
                     "': give HOST:PORT, such as 127.0.0.1:7700"));
  }
  if (!options.insecure && !RE2::FullMatch(host, *kLoopback)) {
    return absl::InvalidArgumentError(absl::StrCat(
        options.listen,
        " is reachable from other machines, and the token would travel "
        "unencrypted: listen on 127.0.0.1 behind an SSH tunnel, or add "
        "--insecure on a network that you trust"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> HomeToken(const os::Home& home) {
  if (!os::Exists(home.token_file())) {
    RETURN_IF_ERROR(os::ReplaceFile(home.token_file(), os::RandomId() + "\n",
                                    os::Durability::kSurvivesPowerCut));
  }
  ASSIGN_OR_RETURN(const std::string text, os::ReadFile(home.token_file()));
  return std::string(absl::StripAsciiWhitespace(text));
}

}  // namespace

absl::StatusOr<Caller> Authenticate(bool on_home_socket,
                                    absl::string_view authorization,
                                    absl::string_view owner_token) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view token =
      absl::StartsWithIgnoreCase(authorization, kScheme)
          ? authorization.substr(kScheme.size())
          : "";
  if (absl::StartsWith(token, tuner::kAttemptTokenPrefix)) {
    return Caller{.attempt_token = std::string(token)};
  }
  if (on_home_socket || TokensMatch(token, owner_token)) return Caller();
  return absl::UnauthenticatedError(
      token.empty()
          ? "this server needs a token: set KRIGER_TOKEN to the one in "
            "the file `token` of the server's home"
          : "the token is not this server's");
}

absl::StatusOr<std::string> PrepareListener(const Options& options) {
  if (options.listen.empty()) return "";
  RETURN_IF_ERROR(CheckAddress(options));
  std::string token = options.token;
  if (token.empty()) {
    ASSIGN_OR_RETURN(token, HomeToken(options.home));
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
  if (bound.empty()) return std::nullopt;
  const std::string host = bound.substr(0, bound.rfind(':'));
  if (RE2::FullMatch(host, *kLoopback)) return std::nullopt;
  const bool is_any = host == "0.0.0.0" || host == "[::]";
  return is_any ? os::HostName() + bound.substr(host.size()) : bound;
}

}  // namespace kriger::server
