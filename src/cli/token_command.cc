#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/layout.h"
#include "cli/session.h"
#include "client/admin_methods.h"
#include "client/json.h"

namespace kriger::cli {
namespace {

std::string RoleText(v1::Token::Role role) {
  return absl::AsciiStrToLower(
      absl::StrReplaceAll(v1::Token::Role_Name(role), {{"_", "-"}}));
}

std::string UtcText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", ToTime(time),
                          absl::UTCTimeZone());
}

absl::Status CreateToken(const Arguments& arguments) {
  v1::CreateTokenRequest request;
  request.set_name(ToUtf8(arguments.Text("NAME")));
  v1::Token::Role role = v1::Token::ROLE_UNSPECIFIED;
  v1::Token::Role_Parse(
      absl::AsciiStrToUpper(absl::StrReplaceAll(arguments.Text("--role"),
                                                {{"-", "_"}, {"/", "_"}})),
      &role);
  if (role == v1::Token::ROLE_UNSPECIFIED) {
    return absl::InvalidArgumentError(
        "give --role read, ask-tell, worker or admin");
  }
  request.set_role(role);
  if (arguments.Has("--expires")) {
    ASSIGN_OR_RETURN(const absl::Duration lifetime,
                     arguments.Duration("--expires", {}));
    SetDuration(lifetime, request.mutable_lifetime());
  }
  ASSIGN_OR_RETURN(const auto connection, Connect());
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse response,
                   connection->Call(client::kCreateToken, request));
  Note("Its holder sets KRIGER_TOKEN to this. It cannot be shown again.");
  return PrintResult(response.secret() + "\n");
}

absl::Status RevokeToken(const Arguments& arguments) {
  v1::RevokeTokenRequest request;
  request.set_name(ToUtf8(arguments.Text("NAME")));
  ASSIGN_OR_RETURN(const auto connection, Connect());
  RETURN_IF_ERROR(connection->Call(client::kRevokeToken, request).status());
  Note(absl::StrCat("Revoked the token ", request.name(), "."));
  return absl::OkStatus();
}

std::string TokenJson(const v1::Token& token) {
  using client::JsonString;
  return client::JsonObject()
      .Add("name", JsonString(token.name()))
      .Add("role", JsonString(RoleText(token.role())))
      .Add("createTime", JsonString(UtcText(token.create_time())))
      .Add("expireTime", token.has_expire_time()
                             ? JsonString(UtcText(token.expire_time()))
                             : "null")
      .Text();
}

absl::Status ListTokens(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto connection, Connect());
  ASSIGN_OR_RETURN(
      const v1::ListTokensResponse response,
      connection->Call(client::kListTokens, v1::ListTokensRequest()));
  if (arguments.Has("--json")) {
    return PrintResult(client::JsonArray(response.tokens(), TokenJson) + "\n");
  }
  std::vector<Line> rows;
  for (const v1::Token& token : response.tokens()) {
    const char* note =
        ToTime(token.expire_time()) < absl::Now() ? " (expired)" : "";
    rows.push_back(
        {{token.name()},
         {RoleText(token.role())},
         {UtcText(token.create_time())},
         {token.has_expire_time() ? UtcText(token.expire_time()) + note
                                  : "never"}});
  }
  if (rows.empty()) {
    Note("There is no token but the owner's.");
    return absl::OkStatus();
  }
  const Screen screen = FindScreen(STDOUT_FILENO).value_or(Screen());
  return PrintResult(
      RenderAll(LayOutTable({{"name"}, {"role"}, {"made"}, {"expires"}}, rows,
                            screen.columns),
                screen));
}

}  // namespace

Outcome Token(const Arguments& arguments) {
  const std::string action = arguments.Text("ACTION");
  if (action != "create" && action != "list" && action != "revoke") {
    return absl::InvalidArgumentError(
        absl::StrCat("ACTION is create, list or revoke, not '", action, "'"));
  }
  for (const auto& [word, applies] : {std::pair("--role", action == "create"),
                                      {"--expires", action == "create"},
                                      {"--json", action == "list"},
                                      {"NAME", action != "list"}}) {
    if (arguments.Has(word) && !applies) {
      return absl::InvalidArgumentError(
          absl::StrCat(action, " takes no ", word));
    }
  }
  if (action == "list") return DoneIf(ListTokens(arguments));
  if (!arguments.Has("NAME")) {
    return absl::InvalidArgumentError(
        absl::StrCat(action, " needs the token's NAME"));
  }
  return DoneIf(action == "create" ? CreateToken(arguments)
                                   : RevokeToken(arguments));
}

}  // namespace kriger::cli
