// Who may call the server. It runs commands, so reaching it means running code.

#ifndef KRIGER_SERVER_ACCESS_H_
#define KRIGER_SERVER_ACCESS_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/token_table.h"

namespace kriger::server {

// Who may make a call, besides the owner and the role ADMIN.
enum class Need {
  kAdmin,
  kAnyRole,
  kRead,
  // The role ASK_TELL, on a study without a job.
  kAskTell,
  // The same, and logged as an admin's calls are.
  kSteer,
  // Or else a trial's own token.
  kReport,
  kWorker,
};

struct Caller {
  bool is_admin() const;
  // False once its token has been revoked or has expired.
  bool is_welcome() const;
  // For the log.
  std::string Describe() const;

  // Set for a trial, which may only report. The tuner checks the token itself.
  std::optional<std::string> attempt_token;
  // Set for whoever has a token with a role. With neither, it is the owner.
  std::shared_ptr<const Grant> grant;
  std::string secret;
};

// The home's socket admits its owner alone, who needs no token there. Anywhere
// else `authorization`, the header's value, must carry `owner_token` or one of
// `tokens`.
absl::StatusOr<Caller> Authenticate(bool on_home_socket,
                                    absl::string_view authorization,
                                    absl::string_view owner_token,
                                    TokenTable& tokens);

// By role alone: whether the study has a job, the caller must check.
absl::Status Authorize(const Caller& caller, Need need,
                       absl::string_view method);

// `reason` says why this call needs an admin after all.
absl::Status RefuseAllButAdmins(const Caller& caller, absl::string_view reason);
inline constexpr char kJobsRunCommands[] = "a study with a job runs commands";

// Logs a refusal, unless it has just logged another.
void LogRefusal(absl::string_view peer, const absl::Status& status);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_ACCESS_H_
