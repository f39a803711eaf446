#include "job/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/files.h"

namespace kriger::job {

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

Digest& Digest::Add(absl::string_view item) {
  // The length keeps "ab", "c" apart from "a", "bc".
  const std::string length = absl::StrCat(item.size(), ":");
  EVP_DigestUpdate(context_.get(), length.data(), length.size());
  EVP_DigestUpdate(context_.get(), item.data(), item.size());
  return *this;
}

absl::Status Digest::AddFile(const std::string& path) {
  ASSIGN_OR_RETURN(const os::Descriptor file, os::Open(path, O_RDONLY));
  Digest contents;
  std::array<char, 65536> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count > 0) {
      EVP_DigestUpdate(contents.context_.get(), buffer.data(), count);
    } else if (errno != EINTR) {
      return os::ErrnoError("read", path);
    }
  }
  Add(contents.Finish());
  return absl::OkStatus();
}

std::string Digest::Finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr);
  return absl::BytesToHexString(std::string(bytes.begin(), bytes.begin() + 10));
}

}  // namespace kriger::job
