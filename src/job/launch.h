// Turns a job and a trial into what a supervisor runs.

#ifndef KRIGER_JOB_LAUNCH_H_
#define KRIGER_JOB_LAUNCH_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/plan_folder.h"
#include "kriger/internal/attempt.pb.h"
#include "kriger/internal/plan.pb.h"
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
  std::string study_uid;
  internal::JobPlan plan;
  PlanFolder plan_folder;
  // Where environments are built and inputs fetched to.
  std::string cache_folder;
  std::string preparation_round;
  // Where the trial's folder is uploaded to, if anywhere.
  std::string upload_uri;
};

// The submitter's environment without Kriger's credentials, and without what
// belongs to a trial from inside which the study was submitted.
os::Environment InheritedEnvironment(os::Environment submitted);

// Whether the environment has each of the job's secrets.
absl::Status CheckSecrets(const v1::JobSpec& job,
                          const os::Environment& environment);

// Where a trial with this folder has its private copy of the source: beside it,
// since its script may clear or upload that.
std::string WorkspaceFolder(const std::string& study_uid,
                            const std::string& trial_dir, int64_t trial_id);

// `config` is normalized, and has a working folder unless the plan has a
// snapshot; `trial` has its own folder.
absl::StatusOr<internal::Launch> MakeLaunch(const v1::StudyConfig& config,
                                            const v1::Trial& trial,
                                            Surroundings surroundings);

}  // namespace kriger::job

#endif  // KRIGER_JOB_LAUNCH_H_
