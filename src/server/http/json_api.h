// RPCs over HTTP, in the protos' JSON mapping. docs/dashboard.md describes it.

#ifndef KRIGER_SERVER_HTTP_JSON_API_H_
#define KRIGER_SERVER_HTTP_JSON_API_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/access.h"
#include "server/call_table.h"
#include "server/http/exchange.h"

namespace kriger::server::http {

// Takes the value of an Authorization header.
using Identify = std::function<absl::StatusOr<Caller>(const std::string&)>;

// These two answer the exchange, unless they return an error.

absl::Status AnswerCall(const CallTable& calls, const std::string& name,
                        const Identify& identify, Exchange& exchange);

// ReadArtifact as a file to save. Its request is a form, which may carry the
// token: that is how a browser can write a large file straight to disk.
absl::Status AnswerDownload(const CallTable& calls, const Identify& identify,
                            Exchange& exchange);

}  // namespace kriger::server::http

#endif  // KRIGER_SERVER_HTTP_JSON_API_H_
