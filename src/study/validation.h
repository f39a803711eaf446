// What makes a config valid, whether it came from a file or over the wire.

#ifndef KRIGER_STUDY_VALIDATION_H_
#define KRIGER_STUDY_VALIDATION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kriger/v1/config.pb.h"
#include "study/machines.h"

namespace kriger {

struct Problem {
  enum class Severity { kWarning, kError };

  Severity severity = Severity::kError;
  // The key as a file spells it: "hyperparameters.params[2].minValue".
  std::string path;
  // The cause and the mend, naming the parameter where there is one.
  std::string message;
};

// Finds all of the config's problems, and normalizes it: defaults are filled in
// (but for the name and the seed), discrete values sorted, and default and
// condition values given their parameter's type. Doing so twice changes nothing
// more. After an error the config must not be used.
std::vector<Problem> CheckAndNormalize(v1::StudyConfig& config,
                                       const Machines& machines = {});
// Whether a run's parameters suit its study is not checked here.
std::vector<Problem> CheckAndNormalize(v1::RunSpec& run);

// The same for a config with no file behind it: its warnings, or
// INVALID_ARGUMENT with a line for each error.
absl::StatusOr<std::vector<std::string>> Normalize(v1::StudyConfig& config);
absl::StatusOr<std::vector<std::string>> Normalize(v1::RunSpec& run);

// Whether `name` can name a study, and so a folder and part of a resource name.
absl::Status CheckStudyName(absl::string_view name);

// Whether the job runs its image's own entry point.
inline bool RunsEntryPoint(const v1::JobSpec& job) {
  return !job.image().empty() && job.command().empty() &&
         job.shell_command().empty() && job.function().empty() &&
         !job.has_entrypoint();
}

// Whether Kriger launches the study's trials itself.
inline bool HasCommand(const v1::StudyConfig& config) {
  const v1::JobSpec& job = config.job();
  return !job.command().empty() || !job.shell_command().empty() ||
         !job.function().empty() || job.has_entrypoint() ||
         !job.image().empty();
}

// Whether the job's trials run in copies of its code.
inline bool HasSnapshot(const v1::JobSpec& job) {
  return job.has_source() || !job.function().empty();
}

}  // namespace kriger

#endif  // KRIGER_STUDY_VALIDATION_H_
