// The first step of most commands: reaching the server and the study.

#ifndef KRIGER_CLI_SESSION_H_
#define KRIGER_CLI_SESSION_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "client/connection.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

absl::StatusOr<std::unique_ptr<client::Connection>> Connect();

struct Session {
  std::unique_ptr<client::Connection> connection;
  v1::Study study;
};

// Finds the STUDY operand, suggesting another name if it is mistyped.
absl::StatusOr<Session> OpenStudy(const Arguments& arguments);

// The resource name of the TRIAL operand. Needs no server.
absl::StatusOr<std::string> TrialOperand(const Arguments& arguments);

// INVALID_ARGUMENT if both flags were given.
absl::Status RefuseBoth(const Arguments& arguments, const std::string& first,
                        const std::string& second);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_SESSION_H_
