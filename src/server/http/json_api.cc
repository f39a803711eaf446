#include "server/http/json_api.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <map>
#include <memory>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "google/protobuf/util/json_util.h"
#include "kriger/v1/service.pb.h"
#include "os/files.h"
#include "server/http/answers.h"

namespace kriger::server::http {
namespace {

using google::protobuf::Message;

constexpr size_t kMaxRequestBytes = 32 << 20;
// A trial's token is checked only by its call, after the body has been read.
constexpr size_t kMaxTrialRequestBytes = 1 << 20;
constexpr size_t kMaxFormBytes = 64 << 10;

// Lets a stream that sleeps see its client go.
class DepartureWatch {
 public:
  explicit DepartureWatch(int socket)
      : done_(eventfd(0, EFD_CLOEXEC)), thread_([this, socket] {
          std::array<pollfd, 2> events = {
              {{.fd = socket, .events = POLLRDHUP},
               {.fd = done_.get(), .events = POLLIN}}};
          while (done_.valid() && poll(events.data(), events.size(), -1) < 0 &&
                 errno == EINTR) {
          }
          gone_.request_stop();
        }) {}
  ~DepartureWatch() { eventfd_write(done_.get(), 1); }

  std::stop_token gone() const { return gone_.get_token(); }

 private:
  const os::Descriptor done_;
  std::stop_source gone_;
  std::jthread thread_;
};

// An answer whose head waits for its first piece, so that an error before that
// gets its own HTTP status.
class Pieces {
 public:
  Pieces(Exchange& exchange, Head head)
      : exchange_(exchange), head_(std::move(head)) {
    head_.headers.emplace_back("X-Accel-Buffering", "no");
  }

  bool has_begun() const { return has_begun_; }

  bool Write(absl::string_view piece) {
    if (!std::exchange(has_begun_, true)) exchange_.Begin(head_);
    return exchange_.Write(piece);
  }

  void End() {
    if (Write("")) exchange_.End();
  }

 private:
  Exchange& exchange_;
  Head head_;
  bool has_begun_ = false;
};

absl::StatusOr<std::string> JsonLine(const Message& message) {
  std::string json;
  const auto status =
      google::protobuf::util::MessageToJsonString(message, &json);
  if (!status.ok()) return absl::InternalError(std::string(status.message()));
  json += '\n';
  return json;
}

absl::StatusOr<std::unique_ptr<Message>> ReadRequest(
    const CallTable::Entry& entry, const Caller& caller, Exchange& exchange) {
  const size_t limit =
      caller.attempt_token ? kMaxTrialRequestBytes : kMaxRequestBytes;
  ASSIGN_OR_RETURN(const std::string body, exchange.ReadBody(limit));
  std::unique_ptr<Message> request(entry.empty_request->New());
  if (body.empty()) return request;
  const auto status =
      google::protobuf::util::JsonStringToMessage(body, request.get());
  if (status.ok()) return request;
  return absl::InvalidArgumentError(absl::StrCat(
      "the body is not a ", request->GetTypeName(),
      " in JSON: ", Abbreviate(std::string(status.message()), 500)));
}

absl::Status AnswerOnce(const CallTable::Entry& entry, const Caller& caller,
                        const Message& request, Exchange& exchange) {
  absl::StatusOr<std::string> json;
  const auto keep = [&json](const Message& response) {
    json = JsonLine(response);
    return true;
  };
  RETURN_IF_ERROR(entry.run(caller, request, {.write = keep}));
  RETURN_IF_ERROR(json.status());
  SendCompressed(exchange, InertHead("application/json"), *json);
  return absl::OkStatus();
}

absl::Status AnswerStream(const CallTable::Entry& entry, const Caller& caller,
                          const Message& request, Exchange& exchange) {
  Pieces lines(exchange, InertHead("application/x-ndjson"));
  const auto write = [&lines](const Message& response) {
    const absl::StatusOr<std::string> json = JsonLine(response);
    return json.ok() && lines.Write(*json);
  };
  const DepartureWatch watch(exchange.socket());
  const absl::Status status =
      entry.run(caller, request, {.write = write, .closed = watch.gone()});
  if (!status.ok() && !lines.has_begun()) return status;
  if (!status.ok()) lines.Write(ErrorJson(status));
  lines.End();
  return absl::OkStatus();
}

std::string PercentDecode(absl::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() &&
        absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      bytes += absl::HexStringToBytes(text.substr(i + 1, 2));
      i += 2;
    } else {
      bytes += text[i] == '+' ? ' ' : text[i];
    }
  }
  return bytes;
}

std::map<std::string, std::string> ParseForm(const std::string& body) {
  std::map<std::string, std::string> fields;
  for (const absl::string_view field : absl::StrSplit(body, '&')) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(field, absl::MaxSplits('=', 1));
    fields[parts.first] = PercentDecode(parts.second);
  }
  return fields;
}

std::string Disposition(const std::string& path) {
  std::string text = "attachment; filename*=UTF-8''";
  for (const unsigned char c : ToUtf8(os::BaseName(path))) {
    if (absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_') {
      text += static_cast<char>(c);
    } else {
      absl::StrAppend(&text, "%", absl::Hex(c, absl::kZeroPad2));
    }
  }
  return text;
}

}  // namespace

absl::Status AnswerCall(const CallTable& calls, const std::string& name,
                        const Identify& identify, Exchange& exchange) {
  ASSIGN_OR_RETURN(const Caller caller,
                   identify(exchange.Header("Authorization")));
  const CallTable::Entry* entry = calls.Find(name);
  if (entry == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("there is no call named '", Abbreviate(name, 100), "'"));
  }
  if (exchange.Method() != "POST") {
    return absl::InvalidArgumentError(
        "a call is a POST, with its request as the JSON body");
  }
  ASSIGN_OR_RETURN(const auto request, ReadRequest(*entry, caller, exchange));
  return entry->method->server_streaming()
             ? AnswerStream(*entry, caller, *request, exchange)
             : AnswerOnce(*entry, caller, *request, exchange);
}

absl::Status AnswerDownload(const CallTable& calls, const Identify& identify,
                            Exchange& exchange) {
  ASSIGN_OR_RETURN(const std::string body, exchange.ReadBody(kMaxFormBytes));
  std::map<std::string, std::string> form = ParseForm(body);
  ASSIGN_OR_RETURN(
      const Caller caller,
      identify(form.contains("token") ? "Bearer " + form["token"]
                                      : exchange.Header("Authorization")));
  v1::ReadArtifactRequest request;
  request.set_parent(ToUtf8(form["parent"]));
  if (!absl::Base64Unescape(form["path"], request.mutable_path())) {
    return absl::InvalidArgumentError(
        "path must be in base64, as ListArtifacts gives it");
  }
  Head head = InertHead("application/octet-stream");
  head.headers.emplace_back("Content-Disposition", Disposition(request.path()));
  Pieces file(exchange, std::move(head));
  const auto write = [&file](const Message& piece) {
    return file.Write(
        static_cast<const v1::ReadArtifactResponse&>(piece).data());
  };
  const absl::Status status =
      calls.Find("ReadArtifact")->run(caller, request, {.write = write});
  if (status.ok()) file.End();
  return file.has_begun() ? absl::OkStatus() : status;
}

}  // namespace kriger::server::http
