#ifndef KRIGER_CLI_EXIT_CODE_H_
#define KRIGER_CLI_EXIT_CODE_H_

#include "absl/status/statusor.h"

namespace kriger::cli {

enum class ExitCode { kDone = 0, kFailed = 1, kUsage = 2, kInterrupted = 130 };

// How a command ends. An error is printed for it, and exits with kUsage if it
// is INVALID_ARGUMENT, otherwise with kFailed.
using Outcome = absl::StatusOr<ExitCode>;

// kDone, unless `status` is an error.
inline Outcome DoneIf(const absl::Status& status) {
  if (!status.ok()) return status;
  return ExitCode::kDone;
}

}  // namespace kriger::cli

#endif  // KRIGER_CLI_EXIT_CODE_H_
