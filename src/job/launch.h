// Turns a job and a trial into what a supervisor runs.

#ifndef KRIGER_JOB_LAUNCH_H_
#define KRIGER_JOB_LAUNCH_H_

#include <string>

#include "absl/status/status.h"
#include "kriger/internal/attempt.pb.h"
#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "os/environment.h"

namespace kriger::job {

// What a launch needs beyond the config and the trial.
struct Surroundings {
  // From InheritedEnvironment.
  os::Environment environment;
  // Holds the `kriger` program, for `kriger report`.
  std::string program_dir;
  std::string report_address;
  std::string report_token;
  std::string attempt_id;
  std::string log_path;
};

// The submitter's environment without Kriger's credentials, and without what
// belongs to a trial from inside which the study was submitted.
os::Environment InheritedEnvironment(os::Environment submitted);

// Whether the environment has each of the job's secrets.
absl::Status CheckSecrets(const v1::JobSpec& job,
                          const os::Environment& environment);

// `config` is normalized and has a working folder; `trial` has its own folder.
internal::Launch MakeLaunch(const v1::StudyConfig& config,
                            const v1::Trial& trial, Surroundings surroundings);

}  // namespace kriger::job

#endif  // KRIGER_JOB_LAUNCH_H_
