#include "server/http/answers.h"

#define ZLIB_CONST
#include <zlib.h>

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "study/values.h"

namespace kriger::server::http {
namespace {

constexpr size_t kLeastBytesToCompress = 16 << 10;

std::optional<std::string> Gzip(absl::string_view text) {
  constexpr int kWindowWithGzipHeader = 15 + 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWindowWithGzipHeader,
                   kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    return std::nullopt;
  }
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!is_whole) return std::nullopt;
  return packed;
}

// As google/rpc/code.proto maps them.
int HttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kAborted:
      return 409;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kCancelled:
      return 499;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

Head InertHead(const std::string& content_type) {
  return {
      .headers = {{"Content-Type", content_type},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Content-Security-Policy", "default-src 'none'; sandbox"},
                  {"Cache-Control", "no-store"}}};
}

void SendCompressed(Exchange& exchange, Head head, absl::string_view body) {
  std::optional<std::string> packed;
  if (body.size() >= kLeastBytesToCompress &&
      absl::StrContains(exchange.Header("Accept-Encoding"), "gzip")) {
    packed = Gzip(body);
  }
  if (packed) head.headers.emplace_back("Content-Encoding", "gzip");
  exchange.Send(head, packed ? absl::string_view(*packed) : body);
}

std::string ErrorJson(const absl::Status& status) {
  v1::ParameterValue message;
  message.set_string_value(ToUtf8(status.message()));
  return absl::StrCat(R"({"error":{"code":)", HttpStatus(status.code()),
                      R"(,"status":")", absl::StatusCodeToString(status.code()),
                      R"(","message":)", ValueJson(message), "}}\n");
}

void SendError(Exchange& exchange, const absl::Status& status) {
  Head head = InertHead("application/json");
  head.status = HttpStatus(status.code());
  if (absl::IsUnauthenticated(status))
    head.headers.emplace_back("WWW-Authenticate", "Bearer");
  exchange.Send(head, ErrorJson(status));
}

}  // namespace kriger::server::http
