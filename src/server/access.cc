#include "server/access.h"

#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/tokens.h"
#include "os/clock.h"
#include "os/log.h"
#include "tuner/launcher.h"

namespace kriger::server {
namespace {

bool Suffices(v1::Token::Role role, Need need) {
  switch (need) {
    case Need::kAnyRole:
      return true;
    case Need::kRead:
      return role == v1::Token::READ || role == v1::Token::ASK_TELL;
    case Need::kAskTell:
    case Need::kSteer:
    case Need::kReport:
      return role == v1::Token::ASK_TELL;
    case Need::kWorker:
      return role == v1::Token::WORKER;
    case Need::kAdmin:
      break;
  }
  return false;
}

const char* LeastRole(Need need) {
  switch (need) {
    case Need::kRead:
      return "read";
    case Need::kAskTell:
    case Need::kSteer:
    case Need::kReport:
      return "ask-tell";
    case Need::kWorker:
      return "worker";
    default:
      return "admin";
  }
}

absl::Status RefuseRole(const Caller& caller, absl::string_view action,
                        Need need) {
  const std::string role = absl::AsciiStrToLower(absl::StrReplaceAll(
      v1::Token::Role_Name(caller.grant->record.token().role()), {{"_", "-"}}));
  return absl::PermissionDeniedError(
      absl::StrCat(action, " needs the role ", LeastRole(need), ", and ",
                   caller.Describe(), " has the role ", role));
}

}  // namespace

bool Caller::is_admin() const {
  return !attempt_token &&
         (grant == nullptr || grant->record.token().role() == v1::Token::ADMIN);
}

bool Caller::is_welcome() const {
  return grant == nullptr || (!grant->is_revoked && !grant->HasExpired());
}

std::string Caller::Describe() const {
  if (attempt_token) return "a trial";
  return grant == nullptr ? "the owner"
                          : "the token " + grant->record.token().name();
}

absl::StatusOr<Caller> Authenticate(bool on_home_socket,
                                    absl::string_view authorization,
                                    absl::string_view owner_token,
                                    TokenTable& tokens) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view token =
      absl::StartsWithIgnoreCase(authorization, kScheme)
          ? authorization.substr(kScheme.size())
          : "";
  if (absl::StartsWith(token, tuner::kAttemptTokenPrefix)) {
    return Caller{.attempt_token = std::string(token)};
  }
  if (token.empty() && on_home_socket) return Caller();
  if (TokensMatch(token, owner_token)) return Caller();
  if (token.empty()) {
    return absl::UnauthenticatedError(
        "this server needs a token: set KRIGER_TOKEN to one from `kriger token "
        "create`, or to the one in the file `token` of the server's home");
  }
  Caller caller{.grant = tokens.Find(token), .secret = std::string(token)};
  if (caller.grant == nullptr && on_home_socket) return Caller();
  if (caller.grant == nullptr || caller.grant->is_revoked) {
    return absl::UnauthenticatedError(
        "the token is not this server's, or has been revoked");
  }
  if (caller.grant->HasExpired()) {
    return absl::UnauthenticatedError(caller.Describe() + " has expired");
  }
  return caller;
}

absl::Status Authorize(const Caller& caller, Need need,
                       absl::string_view method) {
  if (caller.attempt_token && need != Need::kReport) {
    return absl::PermissionDeniedError(
        "a trial's token can only report that trial's metrics");
  }
  if (caller.attempt_token || caller.is_admin() ||
      Suffices(caller.grant->record.token().role(), need)) {
    return absl::OkStatus();
  }
  return RefuseRole(caller, method, need);
}

absl::Status RefuseAllButAdmins(const Caller& caller,
                                absl::string_view reason) {
  return RefuseRole(caller, absl::StrCat(reason, ", so this call"),
                    Need::kAdmin);
}

void LogRefusal(absl::string_view peer, const absl::Status& status) {
  constexpr absl::Duration kQuietTime = absl::Seconds(10);
  static std::mutex mutex;
  static absl::Duration quiet_until;
  static int64_t unlogged = 0;
  const std::lock_guard lock(mutex);
  if (os::Uptime() < quiet_until) {
    ++unlogged;
    return;
  }
  quiet_until = os::Uptime() + kQuietTime;
  const int64_t earlier = std::exchange(unlogged, 0);
  os::Log(absl::StrCat(
      "refused ", peer, ": ", status.message(),
      earlier > 0 ? absl::StrCat(" (and ", earlier, " more before)") : ""));
}

}  // namespace kriger::server
