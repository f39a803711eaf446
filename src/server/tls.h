#ifndef KRIGER_SERVER_TLS_H_
#define KRIGER_SERVER_TLS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct ssl_ctx_st;
struct ssl_st;

namespace kriger::server {

// A certificate chain and its key, checked.
class TlsIdentity {
 public:
  // Both files are PEM. Errors are INVALID_ARGUMENT, and name the file.
  static absl::StatusOr<std::shared_ptr<const TlsIdentity>> Load(
      const std::string& certificate_file, const std::string& key_file);

  const std::string& certificates() const { return certificates_; }
  const std::string& key() const { return key_; }

 private:
  friend class TlsSession;

  std::string certificates_;
  std::string key_;
  std::shared_ptr<ssl_ctx_st> context_;
};

// The server's end of one connection. It only turns bytes into bytes.
class TlsSession {
 public:
  explicit TlsSession(const TlsIdentity& identity);

  // Appends what `received` holds to `plain`. False once the session has ended.
  bool Decrypt(absl::string_view received, std::string& plain);
  bool Encrypt(absl::string_view plain);
  void Close();
  // What is to be sent, after any of the three.
  std::string TakeOutput();

 private:
  const std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_TLS_H_
