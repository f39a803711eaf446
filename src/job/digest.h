#ifndef KRIGER_JOB_DIGEST_H_
#define KRIGER_JOB_DIGEST_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace kriger::job {

// SHA-256 of a sequence of items, for the names of cached things.
class Digest {
 public:
  Digest();

  Digest& Add(absl::string_view item);
  // Adds the file's contents, which are read in pieces.
  absl::Status AddFile(const std::string& path);

  // Its first 80 bits, in hexadecimal. Nothing may be added afterwards.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace kriger::job

#endif  // KRIGER_JOB_DIGEST_H_
