// The Tuner's calls that make a study.

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/command.h"
#include "job/fingerprint.h"
#include "job/launch.h"
#include "os/entropy.h"
#include "os/files.h"
#include "os/log.h"
#include "study/names.h"
#include "study/validation.h"
#include "tuner/hand_out.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

using Request = v1::CreateStudyRequest;

bool HaveSameProblem(const v1::HyperparameterSpec& a,
                     const v1::HyperparameterSpec& b) {
  const auto sorted_params = [](const v1::HyperparameterSpec& spec) {
    std::vector<std::string> params;
    for (const auto& param : spec.params()) {
      params.push_back(param.SerializeAsString());
    }
    std::ranges::sort(params);
    return params;
  };
  return a.goal() == b.goal() &&
         a.hyperparameter_metric_tag() == b.hyperparameter_metric_tag() &&
         sorted_params(a) == sorted_params(b);
}

absl::Status SetWorkingDir(const v1::Submitter& submitter, v1::JobSpec& job) {
  if (job.working_dir().empty()) job.set_working_dir(submitter.working_dir());
  if (!job.working_dir().starts_with('/')) {
    return absl::InvalidArgumentError(
        "a study with a job needs job.workingDir or submitter.working_dir, as "
        "an absolute path");
  }
  if (!os::IsDirectory(job.working_dir())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "job.workingDir: there is no folder ", ToUtf8(job.working_dir())));
  }
  return absl::OkStatus();
}

v1::Study NewStudy(const v1::StudyConfig& config) {
  v1::Study study;
  study.set_name(StudyName(config.name()));
  study.set_uid(os::RandomId());
  study.set_state(v1::Study::ACTIVE);
  study.set_config_revision(1);
  SetTime(absl::Now(), study.mutable_create_time());
  return study;
}

}  // namespace

absl::StatusOr<Tuner::Submission> Tuner::Check(const Request& request) {
  Submission submission{.config = request.config()};
  v1::StudyConfig& config = submission.config;
  if (!request.study_id().empty()) config.set_name(request.study_id());
  RETURN_IF_ERROR(Normalize(config).status());
  if (config.hyperparameters().params().empty() && !HasCommand(config) &&
      config.hyperparameters().hyperparameter_metric_tag().empty()) {
    return absl::InvalidArgumentError(
        "the config has no params, objective or job.command, so there is "
        "nothing to study");
  }
  if (!config.hyperparameters().has_seed()) {
    config.mutable_hyperparameters()->set_seed(
        static_cast<int64_t>(os::RandomBits() >> 33));
  }
  RETURN_IF_ERROR(ChooseName(request, submission));
  if (submission.existing != nullptr) return submission;
  // This also refuses a study whose model cannot be loaded.
  ASSIGN_OR_RETURN(const ParamMap params,
                   FirstSuggestion(config.hyperparameters()));
  submission.first_trial =
      NewTrial(NewStudy(config), config.hyperparameters().seed(), 1, params,
               v1::Trial::SUGGESTED, absl::Now());
  if (!HasCommand(config)) return submission;

  RETURN_IF_ERROR(SetWorkingDir(request.submitter(), *config.mutable_job()));
  submission.environment = job::InheritedEnvironment(
      os::ParseEnvironment(request.submitter().environment()));
  RETURN_IF_ERROR(job::CheckSecrets(config.job(), submission.environment));
  if (auto warning =
          job::CommandWarning(config, submission.first_trial.trial())) {
    submission.warnings.push_back(*std::move(warning));
  }
  for (std::string& warning : executor_->Warnings(
           launcher_->Describe(config, /*study_uid=*/"", submission.first_trial,
                               submission.environment))) {
    submission.warnings.push_back(std::move(warning));
  }
  return submission;
}

absl::Status Tuner::ChooseName(const Request& request, Submission& submission) {
  v1::StudyConfig& config = submission.config;
  const bool is_nameless = config.name().empty();
  const std::string wanted = is_nameless ? "study" : config.name();
  config.set_name(wanted);
  if (!registry_->Contains(wanted)) return absl::OkStatus();

  if (request.if_exists() == Request::REUSE) {
    ASSIGN_OR_RETURN(const Locked locked, LockStudy(StudyName(wanted)));
    if (!HaveSameProblem(locked.study->spec(), config.hyperparameters())) {
      return absl::AlreadyExistsError(absl::StrCat(
          "a study named ", wanted,
          " exists with another search space or objective: choose another "
          "name"));
    }
    submission.existing = locked.study;
    return absl::OkStatus();
  }
  if (request.if_exists() != Request::ADD_SUFFIX && !is_nameless) {
    return absl::AlreadyExistsError(
        absl::StrCat("a study named ", wanted,
                     " exists: choose another name, or delete it"));
  }
  for (int suffix = 2; registry_->Contains(config.name()); ++suffix) {
    config.set_name(absl::StrCat(wanted, "-", suffix));
  }
  return CheckStudyName(config.name());
}

absl::StatusOr<StudyPtr> Tuner::StoreStudy(const Submission& submission,
                                           const std::string& request_id) {
  store::StoredStudy stored{.config = submission.config};
  v1::Study& study = *stored.record.mutable_study() = NewStudy(stored.config);
  if (!HasCommand(stored.config)) {
    return registry_->Add(std::move(stored), request_id);
  }
  ASSIGN_OR_RETURN(const std::string folder,
                   ClaimStudyFolder(home_, stored.config));
  const StudyFiles files(home_, study.uid());
  absl::Cleanup undo = [&] {
    files.Remove().IgnoreError();
    os::RemoveTree(folder).IgnoreError();
  };
  RETURN_IF_ERROR(files.SaveEnvironment(submission.environment));
  study.set_directory(folder);
  study.set_code_fingerprint(job::CodeFingerprint(stored.config.job()));
  ASSIGN_OR_RETURN(StudyPtr added,
                   registry_->Add(std::move(stored), request_id));
  std::move(undo).Cancel();
  return added;
}

absl::StatusOr<v1::CreateStudyResponse> Tuner::CreateStudy(
    const Request& request) {
  const std::lock_guard naming(naming_mutex_);
  v1::CreateStudyResponse response;
  ASSIGN_OR_RETURN(const auto receipt,
                   store_->FindReceipt(request.request_id()));
  StudyPtr study;
  if (receipt) {
    ASSIGN_OR_RETURN(study, registry_->Find(receipt->study_name()));
  } else {
    ASSIGN_OR_RETURN(const Submission submission, Check(request));
    response.mutable_warnings()->Assign(submission.warnings.begin(),
                                        submission.warnings.end());
    study = submission.existing;
    if (study == nullptr) {
      ASSIGN_OR_RETURN(study, StoreStudy(submission, request.request_id()));
      os::Log(StudyName(submission.config.name()) + " is created");
    }
  }
  const auto lock = study->Lock();
  FollowUp(study);
  *response.mutable_study() = study->View();
  return response;
}

absl::StatusOr<v1::PreviewStudyResponse> Tuner::PreviewStudy(
    const Request& request) {
  ASSIGN_OR_RETURN(const Submission submission, Check(request));
  const v1::StudyConfig& config = submission.config;
  TrialRecord record = submission.first_trial;
  if (HasCommand(config) && submission.existing == nullptr) {
    v1::Trial& trial = *record.mutable_trial();
    trial.set_directory(
        TrialFolder(FreeStudyFolder(home_, config), trial.id()));
    trial.set_working_dir(config.job().working_dir());
    *trial.mutable_command() =
        launcher_
            ->Describe(config, /*study_uid=*/"", record, submission.environment)
            .command();
  }
  v1::PreviewStudyResponse response;
  *response.mutable_trial() = record.trial();
  response.mutable_warnings()->Assign(submission.warnings.begin(),
                                      submission.warnings.end());
  return response;
}

}  // namespace kriger::tuner
