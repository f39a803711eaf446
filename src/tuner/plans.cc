#include "tuner/plans.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/fingerprint.h"
#include "job/launch.h"
#include "job/locations.h"
#include "job/planning/plan.h"
#include "os/entropy.h"
#include "os/files.h"
#include "study/executors.h"

namespace kriger::tuner {
namespace {

absl::Status Sync(const std::string& folder, int (*sync)(int)) {
  ASSIGN_OR_RETURN(const os::Descriptor opened, os::Open(folder, O_RDONLY));
  return sync(opened.get()) == 0 ? absl::OkStatus()
                                 : os::ErrnoError("sync", folder);
}

}  // namespace

StagedPlan::StagedPlan(const os::Home& home)
    : id_(os::RandomId().substr(0, 12)),
      staging_folder_(home.staging() + "/" + id_),
      plan_{.folder = job::PlanFolder(staging_folder_)} {}

StagedPlan::~StagedPlan() { os::RemoveTree(staging_folder_).IgnoreError(); }

std::string StagedPlan::id() const {
  return plan_.contents.ByteSizeLong() == 0 ? "" : id_;
}

absl::Status StagedPlan::Seal(internal::JobPlan contents) {
  plan_.contents = std::move(contents);
  if (id().empty()) return absl::OkStatus();
  RETURN_IF_ERROR(os::MakeDirectories(staging_folder_, 0700));
  RETURN_IF_ERROR(os::ReplaceFile(plan_.folder.plan(),
                                  plan_.contents.SerializeAsString(),
                                  os::Durability::kSurvivesKill));
  // Once for all of a snapshot's files.
  return Sync(staging_folder_, syncfs);
}

absl::Status StagedPlan::Keep(const StudyFiles& files) {
  if (id().empty()) return absl::OkStatus();
  plan_.folder = files.Plan(id_);
  const std::string plans = os::ParentPath(plan_.folder.path());
  RETURN_IF_ERROR(os::MakeDirectories(plans, 0700));
  if (std::rename(staging_folder_.c_str(), plan_.folder.path().c_str()) != 0) {
    return os::ErrnoError("make the folder", plan_.folder.path());
  }
  RETURN_IF_ERROR(Sync(plans, fsync));
  return Sync(os::ParentPath(plans), fsync);
}

Planner::Planner(os::Home home, Registry& registry,
                 SettingsReader read_settings,
                 std::function<absl::Status()> check_interrupt)
    : home_(std::move(home)),
      registry_(registry),
      read_settings_(std::move(read_settings)),
      check_interrupt_(std::move(check_interrupt)) {
  os::RemoveTree(home_.staging()).IgnoreError();
}

absl::StatusOr<job::Submitter> Planner::SubmitterOf(
    const v1::JobSpec& job, os::Environment environment,
    std::string working_dir) const {
  job::Submitter submitter{
      .environment = job::InheritedEnvironment(std::move(environment)),
      .working_dir = std::move(working_dir),
      .own_folders = {home_.path()},
      .check_interrupt = check_interrupt_};
  RETURN_IF_ERROR(job::CheckSecrets(job, submitter.environment));
  ASSIGN_OR_RETURN(submitter.settings, read_settings_(submitter.environment));
  const std::string output =
      job::Locate(job.output_uri(), submitter.settings.uris());
  if (job::IsLocal(output)) submitter.own_folders.push_back(output);
  if (HasSnapshot(job) || job.has_environment() || RunsApart(job)) {
    ASSIGN_OR_RETURN(const auto folders, registry_.StudyFolders());
    submitter.own_folders.insert(submitter.own_folders.end(), folders.begin(),
                                 folders.end());
  }
  return submitter;
}

absl::StatusOr<std::unique_ptr<StagedPlan>> Planner::Stage(
    job::Submitter& submitter, const v1::JobSpec& job,
    const v1::RunSpec* run) const {
  // The job's variables may name an endpoint or a Python, as they do in trials.
  job::Submitter in_job = submitter;
  for (const auto& [name, value] : job.env()) in_job.environment[name] = value;
  auto staged = std::make_unique<StagedPlan>(home_);
  const job::PlanFolder& folder = staged->plan().folder;
  ASSIGN_OR_RETURN(internal::JobPlan contents,
                   run != nullptr ? job::PlanRun(in_job, job, *run, folder)
                                  : job::PlanJob(in_job, job, folder));
  RETURN_IF_ERROR(staged->Seal(std::move(contents)));
  submitter.warnings = std::move(in_job.warnings);
  return staged;
}

absl::StatusOr<Plan> LoadPlan(const StudyFiles& files, const std::string& id) {
  if (id.empty()) return Plan();
  Plan plan{.folder = files.Plan(id)};
  const auto bytes = os::ReadFile(plan.folder.plan());
  if (!bytes.ok() || !plan.contents.ParseFromString(*bytes)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the job's plan in ", ToUtf8(plan.folder.path()),
        " cannot be read; `kriger resume --refresh` makes a study's anew"));
  }
  return plan;
}

absl::StatusOr<Plan> WithRunPlan(Plan plan, const StudyFiles& files,
                                 const std::string& run_plan_id) {
  ASSIGN_OR_RETURN(Plan run, LoadPlan(files, run_plan_id));
  auto inputs = run.contents.inputs();
  inputs.insert(plan.contents.inputs().begin(), plan.contents.inputs().end());
  if (run.contents.has_snapshot()) {
    *run.contents.mutable_local_uris() = plan.contents.local_uris();
    *run.contents.mutable_images() = plan.contents.images();
    run.contents.set_mounts_output_dir(plan.contents.mounts_output_dir());
    plan = std::move(run);
  }
  *plan.contents.mutable_inputs() = std::move(inputs);
  return plan;
}

std::string FingerprintOf(const Plan& plan, const v1::JobSpec& job) {
  return plan.contents.has_snapshot() ? plan.contents.snapshot().digest()
                                      : job::CodeFingerprint(job);
}

void ShowPlan(const Plan& plan, const v1::JobSpec& job, v1::Study& study) {
  study.set_code_fingerprint(FingerprintOf(plan, job));
  if (!plan.contents.has_snapshot()) return;
  study.set_source_directory(plan.folder.snapshot());
  study.set_source_commit(plan.contents.snapshot().commit());
}

}  // namespace kriger::tuner
