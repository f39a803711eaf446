#include "job/launch.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/cluster.h"
#include "job/command.h"
#include "job/conventions/conventions.h"
#include "job/launch_draft.h"
#include "job/locations.h"
#include "job/python_environment.h"
#include "job/site.h"
#include "job/trial_files.h"
#include "os/files.h"
#include "study/criteria.h"
#include "study/executors.h"
#include "study/values.h"

namespace kriger::job {
namespace {

void RenameParameters(LaunchDraft& draft) {
  ParamMap& params = *draft.trial.mutable_params();
  ParamMap renamed;
  for (auto& spec : *draft.config.mutable_hyperparameters()->mutable_params()) {
    if (spec.passed_as().empty()) continue;
    if (const auto found = params.find(spec.parameter_name());
        found != params.end()) {
      renamed[spec.passed_as()] = found->second;
      params.erase(found);
    }
    spec.set_parameter_name(spec.passed_as());
    spec.clear_passed_as();
  }
  params.insert(renamed.begin(), renamed.end());
}

// Lets a script that is told to read a bucket read the folder that stands for
// it.
void UseLocalFolders(LaunchDraft& draft) {
  const UriMap& uris = draft.plan.local_uris();
  if (uris.empty()) return;
  UriMap plain_uris;
  for (const auto& [prefix, folder] : uris) {
    if (ShellQuote(folder) == folder) plain_uris[prefix] = folder;
  }
  const auto rewrite_process = [&](auto& spec) {
    for (auto* words : {spec.mutable_command(), spec.mutable_args()}) {
      for (std::string& word : *words) word = RewriteUris(word, uris);
    }
    spec.set_shell_command(RewriteUris(spec.shell_command(), plain_uris));
    for (auto& [name, value] : *spec.mutable_env()) {
      value = RewriteUris(value, uris);
    }
  };
  v1::JobSpec& job = *draft.config.mutable_job();
  rewrite_process(job);
  std::ranges::for_each(*job.mutable_worker_pools(), rewrite_process);
  for (auto* params :
       {job.mutable_fixed_params(), draft.trial.mutable_params()}) {
    for (auto& [name, value] : *params) {
      if (!value.has_string_value()) continue;
      value.set_string_value(ToUtf8(RewriteUris(value.string_value(), uris)));
    }
  }
}

// As with `docker run`, arguments replace the image's own. But parameters do so
// only if those are flags: otherwise they would name the script.
void UseEntrypoints(LaunchDraft& draft) {
  v1::JobSpec& job = *draft.config.mutable_job();
  const bool has_params = !AllParams(job, draft.trial).empty() &&
                          job.arg_style() != v1::JobSpec::NONE;
  const auto use = [&](const std::string& name, auto& spec) {
    const auto found = draft.plan.images().find(name);
    if (found == draft.plan.images().end() || !spec.command().empty() ||
        !spec.shell_command().empty()) {
      return;
    }
    const internal::JobPlan::Image& image = found->second;
    *spec.mutable_command() = image.entrypoint();
    if (spec.args().empty() && !image.arguments().empty() &&
        !(has_params && image.arguments(0).starts_with('-'))) {
      spec.mutable_command()->MergeFrom(image.arguments());
    }
  };
  const std::string chief_image = ImageOf(job);
  for (v1::WorkerPool& pool : *job.mutable_worker_pools()) {
    if (pool.image().empty() && pool.args().empty()) continue;
    use(pool.image().empty() ? chief_image : pool.image(), pool);
  }
  use(chief_image, job);
}

void AddKrigerVariables(const Surroundings& surroundings, LaunchDraft& draft) {
  const v1::Trial& trial = draft.trial;
  os::Environment& environment = draft.environment;
  environment["KRIGER_PARAMS"] = ParamsJson(AllParams(draft.job(), trial));
  environment["KRIGER_TRIAL_DIR"] = trial.directory();
  environment["KRIGER_TRIAL_ID"] = absl::StrCat(trial.id());
  environment["KRIGER_TRIAL_NAME"] = trial.name();
  environment["KRIGER_TRIAL_SEED"] = absl::StrCat(trial.seed());
  // hypertune reads these, and works under every convention.
  environment["CLOUD_ML_JOB_ID"] = draft.config.name();
  environment["CLOUD_ML_TRIAL_ID"] = absl::StrCat(trial.id());
  environment["CLOUD_ML_HP_METRIC_TAG"] =
      draft.config.hyperparameters().hyperparameter_metric_tag();
  // Elsewhere, the supervisor takes the reports.
  if (!RunsLocally(draft.job())) return OfferStandIns(draft);
  environment["KRIGER_REPORT_ADDRESS"] = surroundings.report_address;
  environment["KRIGER_REPORT_TOKEN"] = surroundings.report_token;
  if (!os::FindProgram("kriger", environment, draft.launch.working_dir())) {
    const auto path = environment.try_emplace("PATH", "/bin:/usr/bin").first;
    absl::StrAppend(&path->second, ":", surroundings.program_dir);
  }
}

void FollowConvention(LaunchDraft& draft) {
  const std::string& name = draft.job().convention();
  if (name == "vertex") {
    FollowVertex(draft);
  } else if (name == "pai") {
    FollowPai(draft);
  } else if (name == "ubiops") {
    FollowUbiOps(draft);
  } else if (name == "oci") {
    FollowOci(draft);
  } else {
    FollowAiPlatform(draft);
  }
  // The job's own values win, but for the search paths that have been added to.
  for (const auto& [variable, value] : draft.job().env()) {
    if (variable != "PATH" && variable != "PYTHONPATH") {
      draft.environment[variable] = value;
    }
  }
}

void AddCommand(LaunchDraft& draft) {
  // `source`, `conda activate` and `module` all expect bash.
  if (!HasSubmittersPrograms(draft.job())) {
    draft.extras.setup_shell = {
        "sh", "-c", R"sh(exec "$(command -v bash || echo sh)" -c "$0")sh"};
  } else if (!draft.job().setup().empty() &&
             os::FindProgram("bash", draft.environment,
                             draft.launch.working_dir())) {
    draft.extras.setup_shell = {"bash", "-c"};
  }
  for (std::string& word :
       BuildCommand(draft.config, draft.trial, draft.extras)) {
    draft.launch.add_command(std::move(word));
  }
  for (std::string& entry : os::EnvironmentEntries(draft.environment)) {
    draft.launch.add_environment(std::move(entry));
  }
}

int ParallelTrials(const v1::HyperparameterSpec& spec) {
  const int budget = spec.has_max_trials() ? spec.max_trials() : INT_MAX;
  return std::max(1, std::min(spec.max_parallel_trials(), budget));
}

void AddSupervision(const Surroundings& surroundings, LaunchDraft& draft) {
  const v1::JobSpec& job = draft.job();
  internal::Launch& launch = draft.launch;
  launch.set_attempt_number(draft.trial.attempts_size());
  launch.set_preparation_round(surroundings.preparation_round);
  launch.set_trial_dir(draft.trial.directory());
  launch.set_image(RunsInImage(job) ? ImageOf(job) : job.image());
  if (job.has_timeout()) *launch.mutable_timeout() = job.timeout();
  *launch.mutable_grace_period() = job.grace_period();
  *launch.mutable_metric_patterns() = job.metric_patterns();
  const v1::HyperparameterSpec& spec = draft.config.hyperparameters();
  const Criteria criteria(spec);
  for (const std::string& metric : criteria.metrics()) {
    launch.add_wanted_metrics(metric);
  }
  launch.set_parallel_trials(ParallelTrials(spec));
}

}  // namespace

os::Environment InheritedEnvironment(os::Environment submitted) {
  std::erase_if(submitted, [](const auto& variable) {
    const std::string& name = variable.first;
    return name == "KRIGER_ADDRESS" || name == "KRIGER_TOKEN" ||
           name == "KRIGER_ATTEMPT_ID" || name.starts_with("KRIGER_REPORT_") ||
           name.starts_with("KRIGER_INPUT_") || name == "TF_CONFIG" ||
           name == "CLUSTER_SPEC";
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

std::string WorkspaceFolder(const std::string& study_uid,
                            const std::string& trial_dir, int64_t trial_id) {
  return JoinLocation(
      os::ParentPath(trial_dir),
      absl::StrCat(".kriger-work-", study_uid.substr(0, 8), "-", trial_id));
}

absl::StatusOr<internal::Launch> MakeLaunch(const v1::StudyConfig& config,
                                            const v1::Trial& trial,
                                            Surroundings surroundings) {
  LaunchDraft draft{.config = config,
                    .trial = trial,
                    .plan = std::move(surroundings.plan),
                    .plan_folder = surroundings.plan_folder,
                    .cache_folder = surroundings.cache_folder,
                    .submitted = surroundings.environment,
                    .environment = std::move(surroundings.environment)};
  draft.launch.set_attempt_id(surroundings.attempt_id);
  draft.launch.set_log_path(surroundings.log_path);
  RenameParameters(draft);
  UseLocalFolders(draft);
  UseEntrypoints(draft);
  EnterSite(draft);
  AddWorkspace(WorkspaceFolder(surroundings.study_uid, draft.trial.directory(),
                               trial.id()),
               draft);
  if (!draft.launch.working_dir().empty()) {
    draft.environment["PWD"] = draft.launch.working_dir();
  }
  // Metrics in the log must arrive while the trial runs.
  draft.environment["PYTHONUNBUFFERED"] = "1";
  for (const auto& [name, value] : draft.job().env()) {
    draft.environment[name] = draft.submitted[name] = value;
  }
  AddPythonEnvironment(draft);
  RETURN_IF_ERROR(AddInputs(draft));
  RETURN_IF_ERROR(AddOutputs(surroundings.upload_uri, draft));
  FollowConvention(draft);
  AddKrigerVariables(surroundings, draft);
  AddCommand(draft);
  AddReplicas(draft);
  AddSupervision(surroundings, draft);
  FinishPlacement(draft);
  return std::move(draft.launch);
}

}  // namespace kriger::job
