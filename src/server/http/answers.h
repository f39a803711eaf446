// The forms that all answers of the HTTP port share.

#ifndef KRIGER_SERVER_HTTP_ANSWERS_H_
#define KRIGER_SERVER_HTTP_ANSWERS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/http/exchange.h"

namespace kriger::server::http {

// For anything but the page: a browser neither runs it, nor guesses another
// type for it, nor keeps it.
Head InertHead(const std::string& content_type);

// Compresses a long body, if the client takes that.
void SendCompressed(Exchange& exchange, Head head, absl::string_view body);

// {"error": {"code": 404, "status": "NOT_FOUND", "message": "..."}} as a line.
std::string ErrorJson(const absl::Status& status);

void SendError(Exchange& exchange, const absl::Status& status);

}  // namespace kriger::server::http

#endif  // KRIGER_SERVER_HTTP_ANSWERS_H_
