#ifndef KRIGER_JOB_PLANNING_SUBMITTER_H_
#define KRIGER_JOB_PLANNING_SUBMITTER_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kriger/internal/settings.pb.h"
#include "os/environment.h"

namespace kriger::job {

// The user for whom a job is being planned.
struct Submitter {
  // From InheritedEnvironment.
  os::Environment environment;
  std::string working_dir;
  internal::Settings settings;
  // Kriger's home and the jobs' outputs, which no snapshot takes in.
  std::vector<std::string> own_folders;
  // An error ends the planning. Called now and then during long work.
  std::function<absl::Status()> check_interrupt = absl::OkStatus;
  // Collects what the user should hear.
  std::vector<std::string> warnings;
};

// A program such as git or rclone, run with the submitter's environment.
struct ToolCall {
  std::vector<std::string> arguments;
  // Added to the environment.
  os::Environment variables;
  std::string working_dir = "/";
  // Gets the lines of the standard output, which are then not kept.
  std::function<void(absl::string_view)> on_line;
};

// Gives its standard output. If it fails: FAILED_PRECONDITION, with the end of
// its standard error.
absl::StatusOr<std::string> RunTool(const Submitter& submitter,
                                    const ToolCall& call);

// `status`, with "SUBJECT: " before its message.
absl::Status About(absl::string_view subject, const absl::Status& status);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_SUBMITTER_H_
