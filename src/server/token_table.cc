#include "server/token_table.h"

#include <openssl/sha.h>

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/entropy.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::server {
namespace {

// Lets a scanner of leaked secrets know one.
constexpr char kSecretPrefix[] = "kriger_";
constexpr absl::Duration kLongestLifetime = absl::Hours(24 * 36500);

std::string HashOf(absl::string_view secret) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return absl::BytesToHexString(hash);
}

std::shared_ptr<Grant> NewGrant(const internal::TokenRecord& record) {
  auto grant = std::make_shared<Grant>();
  grant->record = record;
  return grant;
}

absl::Status CheckToken(const v1::CreateTokenRequest& request) {
  static constexpr LazyRE2 kName = {R"([A-Za-z0-9][\w.@-]{0,63})"};
  if (!RE2::FullMatch(request.name(), *kName)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", Abbreviate(request.name(), 100),
        "' cannot name a token: use up to 64 letters, digits and . _ @ -, and "
        "start with a letter or a digit"));
  }
  if (request.role() == v1::Token::ROLE_UNSPECIFIED ||
      !v1::Token::Role_IsValid(request.role())) {
    return absl::InvalidArgumentError(
        "a token needs a role: READ, ASK_TELL, WORKER or ADMIN");
  }
  const absl::Duration lifetime = ToDuration(request.lifetime());
  if (request.has_lifetime() &&
      (lifetime <= absl::ZeroDuration() || lifetime > kLongestLifetime)) {
    return absl::InvalidArgumentError(
        "a token's lifetime must be positive, and at most a hundred years");
  }
  return absl::OkStatus();
}

}  // namespace

bool Grant::HasExpired() const {
  return record.token().has_expire_time() &&
         ToTime(record.token().expire_time()) <= absl::Now();
}

absl::StatusOr<std::unique_ptr<TokenTable>> TokenTable::Load(
    const os::Home& home) {
  std::unique_ptr<TokenTable> table(new TokenTable(home.tokens_file()));
  if (!os::Exists(table->path_)) return table;
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(table->path_));
  internal::TokenFile file;
  if (!file.ParseFromString(bytes)) {
    return absl::DataLossError(ToUtf8(
        table->path_ + " is damaged: restore it, or remove it and all tokens"));
  }
  for (const internal::TokenRecord& record : file.tokens()) {
    table->grants_[record.sha256()] = NewGrant(record);
  }
  return table;
}

std::shared_ptr<const Grant> TokenTable::Find(absl::string_view secret) {
  const std::string hash = HashOf(secret);
  const std::lock_guard lock(mutex_);
  const auto found = grants_.find(hash);
  return found == grants_.end() ? nullptr : found->second;
}

absl::StatusOr<v1::CreateTokenResponse> TokenTable::Create(
    const v1::CreateTokenRequest& request) {
  RETURN_IF_ERROR(CheckToken(request));
  const std::lock_guard editing(editing_mutex_);
  Grants grants = grants_;
  if (const auto old = Named(request.name()); old != grants_.end()) {
    if (request.request_id().empty() ||
        request.request_id() != old->second->record.request_id()) {
      return absl::AlreadyExistsError(
          absl::StrCat("a token named ", request.name(),
                       " exists: choose another name, or revoke it"));
    }
    grants.erase(old->first);
  }
  v1::CreateTokenResponse response;
  response.set_secret(kSecretPrefix + os::RandomId());
  v1::Token& token = *response.mutable_token();
  token.set_name(request.name());
  token.set_role(request.role());
  const absl::Time now = absl::Now();
  SetTime(now, token.mutable_create_time());
  if (request.has_lifetime()) {
    SetTime(now + ToDuration(request.lifetime()), token.mutable_expire_time());
  }
  internal::TokenRecord record;
  *record.mutable_token() = token;
  record.set_sha256(HashOf(response.secret()));
  record.set_request_id(request.request_id());
  grants[record.sha256()] = NewGrant(record);
  RETURN_IF_ERROR(Replace(std::move(grants)));
  return response;
}

v1::ListTokensResponse TokenTable::List() {
  v1::ListTokensResponse response;
  const std::lock_guard lock(mutex_);
  for (const auto& [hash, grant] : grants_) {
    *response.add_tokens() = grant->record.token();
  }
  std::sort(response.mutable_tokens()->begin(),
            response.mutable_tokens()->end(),
            [](const v1::Token& a, const v1::Token& b) {
              return a.name() < b.name();
            });
  return response;
}

absl::Status TokenTable::Revoke(const v1::RevokeTokenRequest& request) {
  const std::lock_guard editing(editing_mutex_);
  const auto found = Named(request.name());
  if (found == grants_.end()) {
    if (!last_revocation_.empty() && request.request_id() == last_revocation_) {
      return absl::OkStatus();
    }
    return absl::NotFoundError(absl::StrCat(
        "there is no token named '", Abbreviate(request.name(), 100), "'"));
  }
  // At once, even if the disk is full.
  found->second->is_revoked = true;
  Grants grants = grants_;
  grants.erase(found->first);
  if (const absl::Status status = Replace(std::move(grants)); !status.ok()) {
    return {status.code(),
            absl::StrCat(status.message(),
                         "; the token is refused until the server restarts, so "
                         "revoke it again")};
  }
  last_revocation_ = request.request_id();
  return absl::OkStatus();
}

TokenTable::Grants::const_iterator TokenTable::Named(
    const std::string& name) const {
  return std::ranges::find_if(grants_, [&](const auto& entry) {
    return entry.second->record.token().name() == name;
  });
}

absl::Status TokenTable::Replace(Grants grants) {
  internal::TokenFile file;
  for (const auto& [hash, grant] : grants) {
    if (!grant->is_revoked) *file.add_tokens() = grant->record;
  }
  RETURN_IF_ERROR(os::ReplaceFile(path_, file.SerializeAsString(),
                                  os::Durability::kSurvivesPowerCut));
  const std::lock_guard lock(mutex_);
  grants_ = std::move(grants);
  return absl::OkStatus();
}

}  // namespace kriger::server
