#include "job/site.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "job/digest.h"
#include "job/locations.h"
#include "job/rclone.h"
#include "os/files.h"
#include "os/paths.h"
#include "os/site.h"
#include "re2/re2.h"
#include "study/executors.h"

namespace kriger::job {
namespace {

using internal::Launch;

constexpr char kInherited[] = "{kriger.inherited}";

// `module` is a shell function, which only a login shell is sure to have.
constexpr char kDefineModule[] =
    "for script in /etc/profile.d/*lmod.sh /etc/profile.d/*modules.sh; do "
    "type module >/dev/null 2>&1 || [ ! -f \"$script\" ] || . \"$script\" || "
    "true; done\n";

std::string Ship(const std::string& source, const std::string& target,
                 bool is_writable, LaunchDraft& draft) {
  auto& all = *draft.launch.mutable_placement()->mutable_shipments();
  if (std::ranges::count(all, target, &internal::Shipment::target) == 0) {
    internal::Shipment& shipment = *all.Add();
    shipment.set_source(source);
    shipment.set_target(target);
    shipment.set_is_writable(is_writable);
  }
  return target;
}

void Mount(const std::string& path, bool is_writable, LaunchDraft& draft) {
  if (!path.empty()) Ship(path, path, is_writable, draft);
}

// Checkpoints often hold absolute paths, so a pod's are the same for each
// attempt. A worker may hold two attempts of a trial at once.
std::string WorkFolder(const LaunchDraft& draft) {
  return os::kSiteWork + (draft.job().executor().type() == "worker"
                              ? draft.launch.attempt_id()
                              : "trials");
}

bool PlanHasFiles(const internal::JobPlan& plan) {
  return plan.has_snapshot() || plan.has_layer() ||
         !plan.base().conda_key().empty();
}

void MoveApart(LaunchDraft& draft) {
  const std::string work = WorkFolder(draft);
  draft.trial.set_directory(Ship(draft.trial.directory(),
                                 absl::StrCat(work, "/", draft.trial.id()),
                                 /*is_writable=*/true, draft));
  draft.launch.set_log_path(work + "/log");
  draft.cache_folder = os::kSiteCache;
  if (!PlanHasFiles(draft.plan)) return;
  const std::string& plan = draft.plan_folder.path();
  draft.plan_folder = PlanFolder(
      Ship(plan, absl::StrCat(os::kSiteCache, "/plans/", LastPart(plan)),
           /*is_writable=*/false, draft));
}

void MountOwnFolders(LaunchDraft& draft) {
  // The workspace lies beside the trial's folder.
  const std::string& trial_dir = draft.trial.directory();
  Mount(draft.plan.has_snapshot() && !trial_dir.empty()
            ? os::ParentPath(trial_dir)
            : trial_dir,
        /*is_writable=*/true, draft);
  Mount(os::ParentPath(draft.launch.log_path()), /*is_writable=*/true, draft);
  Mount(draft.cache_folder, /*is_writable=*/true, draft);
  if (PlanHasFiles(draft.plan)) {
    Mount(draft.plan_folder.path(), /*is_writable=*/false, draft);
  }
  if (!draft.plan.has_snapshot()) {
    Mount(draft.job().working_dir(), /*is_writable=*/true, draft);
  }
}

// They describe the submitter's machine, or an allocation that the submitter
// was in.
bool BelongsToMachine(const std::string& name) {
  static constexpr LazyRE2 kNames = {
      "(SLURMD?|SRUN|PMIX?)_.*|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|"
      "GPU_DEVICE_ORDINAL|HOSTNAME|TMPDIR|XDG_RUNTIME_DIR"};
  return RE2::FullMatch(name, *kNames);
}

void StartEnvironment(LaunchDraft& draft) {
  os::Environment& environment = draft.environment;
  if (HasSubmittersPrograms(draft.job())) {
    std::erase_if(environment, [](const auto& variable) {
      return BelongsToMachine(variable.first);
    });
  } else {
    environment = {{"PATH", kInherited}, {"PYTHONPATH", kInherited}};
  }
  for (const std::string& name : draft.job().secret_env()) {
    if (const auto found = draft.submitted.find(name);
        found != draft.submitted.end()) {
      environment[name] = found->second;
    }
  }
}

// A cluster's limit on cores does not hide the node's others from libraries.
void LimitThreads(LaunchDraft& draft) {
  const std::string& type = draft.job().executor().type();
  const v1::Resources& resources = draft.job().resources();
  if ((type != "slurm" && type != "kubernetes") || resources.cpus() <= 0 ||
      !resources.machine_type().empty()) {
    return;
  }
  const int threads = std::max(1, static_cast<int>(resources.cpus()));
  draft.environment.try_emplace("OMP_NUM_THREADS", absl::StrCat(threads));
}

bool Mentions(const Launch& launch, const std::string& text) {
  const auto in = [&text](const auto& words) {
    return std::ranges::any_of(words, [&text](const std::string& word) {
      return absl::StrContains(word, text);
    });
  };
  return in(launch.command()) || in(launch.environment()) ||
         std::ranges::any_of(launch.replicas(), [&](const auto& replica) {
           return in(replica.command()) || in(replica.environment());
         });
}

Launch::Spread SpreadOf(const LaunchDraft& draft) {
  const std::string& type = draft.job().executor().type();
  if (draft.launch.replicas_size() < 2 || type == "worker") {
    return Launch::TOGETHER;
  }
  return type == "kubernetes" ? Launch::APART : Launch::SHARED_FILES;
}

// The site's own rclone comes first, since the submitter's may not run there.
void OfferRclone(os::Environment& variables, LaunchDraft& draft) {
  const auto program = os::FindProgram("rclone", draft.submitted, "/");
  struct stat file = {};
  if (!program || stat(program->c_str(), &file) != 0) return;
  const std::string folder = absl::StrCat(
      os::kSiteCache, "/programs/rclone-",
      Digest().Add(absl::StrCat(file.st_size, " ", file.st_mtime)).Finish());
  Ship(os::RealPath(*program), folder + "/rclone", /*is_writable=*/false,
       draft);
  variables["PATH"] = absl::StrCat(kInherited, ":", folder);
}

}  // namespace

bool IsSharedPath(const v1::JobSpec& job, const std::string& path) {
  return std::ranges::any_of(job.executor().shared_paths(),
                             [&path](const std::string& folder) {
                               return os::IsWithin(path, folder);
                             });
}

void EnterSite(LaunchDraft& draft) {
  v1::JobSpec& job = *draft.config.mutable_job();
  if (RunsLocally(job)) return;
  internal::Placement& placement = *draft.launch.mutable_placement();
  placement.set_log_path(draft.launch.log_path());
  if (RunsInImage(job) && job.code_in_image() && !draft.plan.has_snapshot()) {
    job.clear_working_dir();
  }
  if (RunsApart(job)) {
    MoveApart(draft);
  } else if (RunsInImage(job)) {
    MountOwnFolders(draft);
  }
  StartEnvironment(draft);
  LimitThreads(draft);
  static constexpr LazyRE2 kUsesModules = {R"(\b(module|ml)\s)", RE2::Latin1};
  if (RE2::PartialMatch(job.setup(), *kUsesModules)) {
    job.set_setup(kDefineModule + job.setup());
  }
}

void FinishPlacement(LaunchDraft& draft) {
  const v1::JobSpec& job = draft.job();
  if (RunsLocally(job)) return;
  Launch& launch = draft.launch;
  launch.set_extends_environment(true);
  launch.set_is_in_image(RunsInImage(job));
  launch.set_spread(SpreadOf(draft));
  const v1::HyperparameterSpec& spec = draft.config.hyperparameters();
  if (spec.enable_trial_early_stopping()) {
    launch.set_answered_metric(spec.hyperparameter_metric_tag());
  }
  for (const auto& [prefix, folder] : draft.plan.local_uris()) {
    if (RunsInImage(job) && !RunsApart(job) && Mentions(launch, folder) &&
        os::Exists(folder)) {
      Mount(folder, /*is_writable=*/true, draft);
    }
  }
  internal::Placement& placement = *launch.mutable_placement();
  *placement.mutable_executor() = job.executor();
  placement.set_study_name(draft.config.name());
  placement.set_trial_id(draft.trial.id());
  for (std::string& entry : os::EnvironmentEntries(draft.submitted)) {
    placement.add_environment(std::move(entry));
  }
}

std::string ShipInput(const internal::JobPlan::Input& input,
                      LaunchDraft& draft) {
  const std::string& path = input.location();
  if (!RunsApart(draft.job())) {
    if (RunsInImage(draft.job())) Mount(path, /*is_writable=*/false, draft);
    return path;
  }
  if (IsSharedPath(draft.job(), path)) return path;
  return Ship(
      os::RealPath(path),
      absl::StrCat(os::kSiteCache, "/sent/", input.key(), "/", LastPart(path)),
      /*is_writable=*/false, draft);
}

void EquipTransfer(internal::Step& step, LaunchDraft& draft) {
  if (HasSubmittersPrograms(draft.job())) return;
  const os::Environment& submitted = draft.submitted;
  os::Environment variables = os::ParseEnvironment(step.environment());
  for (const auto& [name, value] : submitted) {
    if (name.starts_with("RCLONE_") || name.starts_with("AWS_")) {
      variables.try_emplace(name, value);
    }
  }
  for (const auto& [name, path] : CredentialFiles(submitted, variables)) {
    variables[name] = Ship(os::RealPath(path),
                           absl::StrCat(WorkFolder(draft), "/access/", name),
                           /*is_writable=*/false, draft);
  }
  OfferRclone(variables, draft);
  step.clear_environment();
  for (std::string& entry : os::EnvironmentEntries(variables)) {
    step.add_environment(std::move(entry));
  }
}

}  // namespace kriger::job
