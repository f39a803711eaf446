#ifndef KRIGER_SERVER_TOKEN_TABLE_H_
#define KRIGER_SERVER_TOKEN_TABLE_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kriger/internal/admin_records.pb.h"
#include "os/home.h"

namespace kriger::server {

// A token that has been made for someone.
struct Grant {
  bool HasExpired() const;

  internal::TokenRecord record;
  std::atomic<bool> is_revoked = false;
};

// The home's tokens, of which only hashes are kept. A secret is 128 random
// bits, so a fast hash does. Thread-safe; admin.proto describes the calls.
class TokenTable {
 public:
  static absl::StatusOr<std::unique_ptr<TokenTable>> Load(const os::Home& home);

  // Null if there is none.
  std::shared_ptr<const Grant> Find(absl::string_view secret);

  absl::StatusOr<v1::CreateTokenResponse> Create(
      const v1::CreateTokenRequest& request);
  v1::ListTokensResponse List();
  absl::Status Revoke(const v1::RevokeTokenRequest& request);

 private:
  // By their hashes.
  using Grants = std::map<std::string, std::shared_ptr<Grant>>;

  explicit TokenTable(std::string path) : path_(std::move(path)) {}

  // These need editing_mutex_.
  Grants::const_iterator Named(const std::string& name) const;
  absl::Status Replace(Grants grants);

  const std::string path_;
  // Held across the write, for which no call that only looks should wait.
  std::mutex editing_mutex_;
  std::string last_revocation_;
  std::mutex mutex_;
  // Changed under both mutexes.
  Grants grants_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_TOKEN_TABLE_H_
