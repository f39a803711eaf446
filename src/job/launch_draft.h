#ifndef KRIGER_JOB_LAUNCH_DRAFT_H_
#define KRIGER_JOB_LAUNCH_DRAFT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "job/command.h"
#include "job/plan_folder.h"
#include "kriger/internal/attempt.pb.h"
#include "kriger/internal/plan.pb.h"
#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "os/environment.h"

namespace kriger::job {

// A launch while its parts are being added.
struct LaunchDraft {
  // These two are as the job sees them: parameters have the names that they are
  // passed as, and URIs that stand for local folders have been replaced.
  v1::StudyConfig config;
  v1::Trial trial;
  internal::JobPlan plan;
  PlanFolder plan_folder;
  std::string cache_folder;

  // The submitter's environment, with the job's own variables.
  os::Environment submitted;

  // Where the trial finds each input.
  std::map<std::string, std::string> inputs;
  os::Environment environment;
  CommandExtras extras;
  internal::Launch launch;

  const v1::JobSpec& job() const { return config.job(); }
  bool is_tuning() const { return !config.hyperparameters().params().empty(); }
  std::string model_dir() const { return trial.directory() + "/model"; }
  std::string checkpoint_dir() const {
    return trial.directory() + "/checkpoints";
  }
  std::string log_dir() const { return trial.directory() + "/logs"; }
};

// Has the folder `kind`/`key` of the cache prepared before the command runs.
internal::Preparation& AddPreparation(absl::string_view activity,
                                      absl::string_view kind,
                                      absl::string_view key,
                                      LaunchDraft& draft);

// Where a file of job/python will be. Preparations added later may run it.
std::string PythonProgram(absl::string_view name, LaunchDraft& draft);

// Lets Python import the stand-ins for hypertune and kriger where those are not
// installed.
void OfferStandIns(LaunchDraft& draft);

void AddBinding(const std::string& source, const std::string& target,
                google::protobuf::RepeatedPtrField<internal::Binding>& to);

}  // namespace kriger::job

#endif  // KRIGER_JOB_LAUNCH_DRAFT_H_
