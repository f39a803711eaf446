// HTTP/1.1 on one connection, with blocking calls.

#ifndef KRIGER_SERVER_HTTP_EXCHANGE_H_
#define KRIGER_SERVER_HTTP_EXCHANGE_H_

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/tls.h"

namespace kriger::server::http {

struct Head {
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
};

// A request whose head has been read, and its answer.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::string Method() const = 0;
  // Without the query, and not decoded.
  virtual std::string Path() const = 0;
  // Empty if there is none.
  virtual std::string Header(const char* name) const = 0;
  virtual absl::StatusOr<std::string> ReadBody(size_t limit) = 0;

  // The whole answer.
  virtual void Send(const Head& head, absl::string_view body) = 0;

  // An answer in pieces. Without End, the client can tell that it was cut off.
  virtual void Begin(const Head& head) = 0;
  // False once the client has gone.
  virtual bool Write(absl::string_view piece) = 0;
  virtual void End() = 0;

  // For seeing the client go.
  virtual int socket() const = 0;
};

using Handler = std::function<void(Exchange&)>;

// Answers the requests on `socket` until the client closes it, falls silent or
// breaks the protocol. `tls` is null for plain HTTP.
void ServeConnection(int socket, const TlsIdentity* tls, const Handler& handle);

}  // namespace kriger::server::http

#endif  // KRIGER_SERVER_HTTP_EXCHANGE_H_
