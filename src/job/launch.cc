#include "job/launch.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "job/command.h"
#include "study/values.h"

namespace kriger::job {
namespace {

void AddKrigerVariables(const v1::JobSpec& job, const v1::Trial& trial,
                        const Surroundings& surroundings,
                        os::Environment& environment) {
  environment["KRIGER_PARAMS"] = ParamsJson(AllParams(job, trial));
  environment["KRIGER_TRIAL_DIR"] = trial.directory();
  environment["KRIGER_TRIAL_ID"] = absl::StrCat(trial.id());
  environment["KRIGER_TRIAL_NAME"] = trial.name();
  environment["KRIGER_TRIAL_SEED"] = absl::StrCat(trial.seed());
  environment["KRIGER_REPORT_ADDRESS"] = surroundings.report_address;
  environment["KRIGER_REPORT_TOKEN"] = surroundings.report_token;
  if (!os::FindProgram("kriger", environment, job.working_dir())) {
    const auto path = environment.try_emplace("PATH", "/bin:/usr/bin").first;
    absl::StrAppend(&path->second, ":", surroundings.program_dir);
  }
}

void AddAiPlatformVariables(const v1::StudyConfig& config,
                            const v1::Trial& trial,
                            os::Environment& environment) {
  environment["CLOUD_ML_JOB_ID"] = config.name();
  environment["CLOUD_ML_TRIAL_ID"] = absl::StrCat(trial.id());
  environment["CLOUD_ML_HP_METRIC_TAG"] =
      config.hyperparameters().hyperparameter_metric_tag();
}

int ParallelTrials(const v1::HyperparameterSpec& spec) {
  const int budget = spec.has_max_trials() ? spec.max_trials() : INT_MAX;
  return std::max(1, std::min(spec.max_parallel_trials(), budget));
}

}  // namespace

os::Environment InheritedEnvironment(os::Environment submitted) {
  std::erase_if(submitted, [](const auto& variable) {
    const std::string& name = variable.first;
    return name == "KRIGER_ADDRESS" || name == "KRIGER_TOKEN" ||
           name == "KRIGER_ATTEMPT_ID" || name.starts_with("KRIGER_REPORT_");
  });
  return submitted;
}

absl::Status CheckSecrets(const v1::JobSpec& job,
                          const os::Environment& environment) {
  for (const std::string& name : job.secret_env()) {
    if (!environment.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "job.secretEnv names ", name,
          ", which is not in the environment that trials inherit: export it "
          "first"));
    }
  }
  return absl::OkStatus();
}

internal::Launch MakeLaunch(const v1::StudyConfig& config,
                            const v1::Trial& trial, Surroundings surroundings) {
  const v1::JobSpec& job = config.job();
  os::Environment environment = std::move(surroundings.environment);
  environment["PWD"] = job.working_dir();
  // Metrics in the log must arrive while the trial runs.
  environment["PYTHONUNBUFFERED"] = "1";
  for (const auto& [name, value] : job.env()) environment[name] = value;
  AddKrigerVariables(job, trial, surroundings, environment);
  AddAiPlatformVariables(config, trial, environment);

  internal::Launch launch;
  // `source`, `conda activate` and `module` all expect bash.
  const bool has_bash = !job.setup().empty() &&
                        os::FindProgram("bash", environment, job.working_dir());
  for (std::string& word :
       BuildCommand(config, trial, has_bash ? "bash" : "sh")) {
    launch.add_command(std::move(word));
  }
  for (std::string& entry : os::EnvironmentEntries(environment)) {
    launch.add_environment(std::move(entry));
  }
  launch.set_attempt_id(surroundings.attempt_id);
  launch.set_working_dir(job.working_dir());
  launch.set_trial_dir(trial.directory());
  launch.set_log_path(surroundings.log_path);
  if (job.has_timeout()) *launch.mutable_timeout() = job.timeout();
  *launch.mutable_grace_period() = job.grace_period();
  *launch.mutable_metric_patterns() = job.metric_patterns();
  *launch.mutable_resources() = job.resources();
  const v1::HyperparameterSpec& spec = config.hyperparameters();
  if (!spec.hyperparameter_metric_tag().empty()) {
    launch.add_wanted_metrics(spec.hyperparameter_metric_tag());
  }
  launch.set_parallel_trials(ParallelTrials(spec));
  return launch;
}

}  // namespace kriger::job
