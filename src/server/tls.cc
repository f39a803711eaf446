#include "server/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"

namespace kriger::server {
namespace {

constexpr size_t kMaxPemBytes = 1 << 20;

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  absl::StatusOr<std::string> text = os::ReadFile(path, 0, kMaxPemBytes);
  if (text.ok()) return text;
  return absl::InvalidArgumentError(text.status().message());
}

absl::Status Unusable(const std::string& path, const char* fault) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return absl::InvalidArgumentError(
      absl::StrCat(ToUtf8(path), " ", fault,
                   reason == nullptr ? "" : absl::StrCat(" (", reason, ")")));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const TlsIdentity>> TlsIdentity::Load(
    const std::string& certificate_file, const std::string& key_file) {
  auto identity = std::make_shared<TlsIdentity>();
  ASSIGN_OR_RETURN(identity->certificates_, ReadPem(certificate_file));
  ASSIGN_OR_RETURN(identity->key_, ReadPem(key_file));
  SSL_CTX* const context = SSL_CTX_new(TLS_server_method());
  if (context == nullptr) return absl::InternalError("OpenSSL cannot start");
  identity->context_.reset(context, SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  // Otherwise OpenSSL would ask the terminal for a key's password.
  SSL_CTX_set_default_passwd_cb(context,
                                [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) !=
      1) {
    return Unusable(certificate_file,
                    "holds no usable certificate in PEM form");
  }
  if (X509_cmp_current_time(
          X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0) {
    return Unusable(certificate_file, "holds a certificate that has expired");
  }
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Unusable(key_file,
                    "does not hold that certificate's key, in PEM form and "
                    "without a password");
  }
  return identity;
}

TlsSession::TlsSession(const TlsIdentity& identity)
    : session_(SSL_new(identity.context_.get()), SSL_free) {
  SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(session_.get());
}

bool TlsSession::Decrypt(absl::string_view received, std::string& plain) {
  size_t count = 0;
  BIO_write_ex(SSL_get_rbio(session_.get()), received.data(), received.size(),
               &count);
  ERR_clear_error();
  std::array<char, 16 << 10> buffer;
  while (SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &count) ==
         1) {
    plain.append(buffer.data(), count);
  }
  return SSL_get_error(session_.get(), 0) == SSL_ERROR_WANT_READ;
}

bool TlsSession::Encrypt(absl::string_view plain) {
  size_t count = 0;
  return plain.empty() ||
         SSL_write_ex(session_.get(), plain.data(), plain.size(), &count) == 1;
}

void TlsSession::Close() { SSL_shutdown(session_.get()); }

std::string TlsSession::TakeOutput() {
  BIO* const output = SSL_get_wbio(session_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  size_t count = 0;
  BIO_read_ex(output, bytes.data(), bytes.size(), &count);
  return bytes;
}

}  // namespace kriger::server
