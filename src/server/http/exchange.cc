// The only file that includes Boost, for Beast's parser.

#include "server/http/exchange.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cerrno>
#include <cstdint>
#include <limits>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "os/clock.h"

namespace kriger::server::http {
namespace {

namespace beast = boost::beast::http;

// Other programs on localhost leave their cookies in every request.
constexpr uint32_t kMaxHeadBytes = 60 << 10;
constexpr absl::Duration kTimeToRead = absl::Minutes(1);
constexpr absl::Duration kTimeToWrite = absl::Minutes(5);
constexpr absl::Duration kTimeToLinger = absl::Seconds(2);

class Connection {
 public:
  Connection(int socket, const TlsIdentity* identity) : socket_(socket) {
    if (identity != nullptr) tls_.emplace(*identity);
  }

  int socket() const { return socket_; }
  // What has been received and not yet parsed.
  std::string& input() { return input_; }

  bool Receive(absl::Duration deadline) {
    if (!Await(POLLIN, deadline)) return false;
    std::array<char, 16 << 10> buffer;
    const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
    if (count <= 0) return false;
    const absl::string_view received(buffer.data(), count);
    if (!tls_) {
      absl::StrAppend(&input_, received);
      return true;
    }
    const size_t before = input_.size();
    const bool is_open = tls_->Decrypt(received, input_);
    return SendAsIs(tls_->TakeOutput()) && (is_open || input_.size() > before);
  }

  bool Send(absl::string_view data) {
    if (!tls_) return SendAsIs(data);
    return tls_->Encrypt(data) && SendAsIs(tls_->TakeOutput());
  }

  // Closing with input unread would reset the connection, and lose the answer.
  void Linger() {
    if (tls_) {
      tls_->Close();
      SendAsIs(tls_->TakeOutput());
      tls_.reset();
    }
    shutdown(socket_, SHUT_WR);
    const absl::Duration deadline = os::Uptime() + kTimeToLinger;
    while (Receive(deadline)) input_.clear();
  }

 private:
  bool SendAsIs(absl::string_view data) const {
    while (!data.empty()) {
      if (!Await(POLLOUT, os::Uptime() + kTimeToWrite)) return false;
      const ssize_t count =
          send(socket_, data.data(), data.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && errno != EAGAIN) return false;
      if (count > 0) data.remove_prefix(count);
    }
    return true;
  }

  bool Await(int16_t events, absl::Duration deadline) const {
    for (absl::Duration left;
         (left = deadline - os::Uptime()) > absl::ZeroDuration();) {
      pollfd event = {.fd = socket_, .events = events};
      const int ready = poll(&event, 1, os::PollTimeout(left));
      if (ready >= 0 || errno != EINTR) return ready > 0;
    }
    return false;
  }

  const int socket_;
  std::optional<TlsSession> tls_;
  std::string input_;
};

class ParsedExchange final : public Exchange {
 public:
  explicit ParsedExchange(Connection& connection) : connection_(connection) {
    parser_.header_limit(kMaxHeadBytes);
    // ReadBody has its own.
    parser_.body_limit(std::numeric_limits<uint64_t>::max());
  }

  absl::Status ReadHead() {
    const absl::Duration deadline = os::Uptime() + kTimeToRead;
    absl::Status status;
    while (status.ok() && !parser_.is_header_done()) status = Parse(deadline);
    return status;
  }

  // Whether the connection can take another request.
  bool IsReusable() const { return is_answered_ && !must_close_; }

  std::string Method() const override {
    return std::string(parser_.get().method_string());
  }

  std::string Path() const override {
    const std::string target(parser_.get().target());
    return target.substr(0, target.find('?'));
  }

  std::string Header(const char* name) const override {
    return std::string(parser_.get()[name]);
  }

  absl::StatusOr<std::string> ReadBody(size_t limit) override {
    const absl::Status too_long = absl::InvalidArgumentError(
        absl::StrCat("the request is longer than ", limit, " bytes"));
    if (parser_.content_length().value_or(0) > limit) return too_long;
    if (absl::EqualsIgnoreCase(Header("Expect"), "100-continue"))
      connection_.Send("HTTP/1.1 100 Continue\r\n\r\n");
    const absl::Duration deadline = os::Uptime() + kTimeToRead;
    std::string& body = parser_.get().body();
    while (!parser_.is_done()) {
      if (absl::Status status = Parse(deadline); !status.ok()) return status;
      // The input counts too, or a chunk's header could grow without end.
      if (body.size() > limit ||
          connection_.input().size() > limit + kMaxHeadBytes) {
        return too_long;
      }
    }
    return std::move(body);
  }

  void Send(const Head& head, absl::string_view body) override {
    std::string text =
        HeadText(head, absl::StrCat("Content-Length: ", body.size(), "\r\n"));
    if (Method() != "HEAD") absl::StrAppend(&text, body);
    is_answered_ = connection_.Send(text);
  }

  void Begin(const Head& head) override {
    // HTTP/1.0, which some proxies speak, ends a body by closing.
    is_chunked_ = parser_.get().version() >= 11;
    must_close_ = !is_chunked_;
    connection_.Send(
        HeadText(head, is_chunked_ ? "Transfer-Encoding: chunked\r\n" : ""));
  }

  bool Write(absl::string_view piece) override {
    if (!is_chunked_ || piece.empty()) return connection_.Send(piece);
    return connection_.Send(
        absl::StrCat(absl::Hex(piece.size()), "\r\n", piece, "\r\n"));
  }

  void End() override {
    is_answered_ = is_chunked_ && connection_.Send("0\r\n\r\n");
  }

  int socket() const override { return connection_.socket(); }

 private:
  // Gives the parser what there is, or else waits for more.
  absl::Status Parse(absl::Duration deadline) {
    std::string& input = connection_.input();
    if (!input.empty()) {
      boost::system::error_code error;
      const size_t used = parser_.put(boost::asio::buffer(input), error);
      input.erase(0, used);
      if (!error && (used > 0 || parser_.is_done())) return absl::OkStatus();
      if (error && error != beast::error::need_more) {
        return absl::InvalidArgumentError("this is not a valid HTTP request: " +
                                          error.message());
      }
    }
    return connection_.Receive(deadline)
               ? absl::OkStatus()
               : absl::CancelledError("the request was cut off");
  }

  std::string HeadText(const Head& head, absl::string_view framing) {
    must_close_ = must_close_ || !parser_.is_done() ||
                  parser_.get().version() < 11 || !parser_.keep_alive();
    std::string text = absl::StrCat(
        "HTTP/1.1 ", head.status, " ",
        std::string(beast::obsolete_reason(beast::int_to_status(head.status))),
        "\r\n", framing, must_close_ ? "Connection: close\r\n" : "");
    for (const auto& [name, value] : head.headers)
      absl::StrAppend(&text, name, ": ", value, "\r\n");
    return text + "\r\n";
  }

  Connection& connection_;
  beast::request_parser<beast::string_body> parser_;
  bool is_chunked_ = false;
  bool is_answered_ = false;
  bool must_close_ = false;
};

}  // namespace

void ServeConnection(int socket, const TlsIdentity* tls,
                     const Handler& handle) {
  Connection connection(socket, tls);
  while (true) {
    ParsedExchange exchange(connection);
    const absl::Status status = exchange.ReadHead();
    if (absl::IsCancelled(status)) return;
    if (status.ok()) {
      handle(exchange);
    } else {
      exchange.Send(
          {.status = 400, .headers = {{"Content-Type", "text/plain"}}},
          absl::StrCat(status.message(), "\n"));
    }
    if (!exchange.IsReusable()) break;
  }
  connection.Linger();
}

}  // namespace kriger::server::http
