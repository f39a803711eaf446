// The Tuner's calls that make a study.

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/command.h"
#include "job/planning/executor_plan.h"
#include "os/entropy.h"
#include "os/log.h"
#include "study/names.h"
#include "study/validation.h"
#include "tuner/hand_out.h"
#include "tuner/output_folders.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"
#include "tuner/warm_start.h"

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
  const auto same_objective = [](const auto& one, const auto& other) {
    return one.metric_id() == other.metric_id() && one.goal() == other.goal();
  };
  return a.goal() == b.goal() &&
         std::ranges::equal(a.metrics(), b.metrics(), same_objective) &&
         a.hyperparameter_metric_tag() == b.hyperparameter_metric_tag() &&
         sorted_params(a) == sorted_params(b);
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

absl::Status CheckHasWork(const v1::StudyConfig& config) {
  if (config.hyperparameters().params().empty() && !HasCommand(config) &&
      config.hyperparameters().hyperparameter_metric_tag().empty()) {
    return absl::InvalidArgumentError(
        "the config has no params, objective or job.command, so there is "
        "nothing to study");
  }
  return absl::OkStatus();
}

const std::string& PlaceOf(const internal::StudyRecord& study) {
  return study.upload_uri().empty() ? study.study().directory()
                                    : study.upload_uri();
}

void Append(const std::vector<std::string>& more,
            std::vector<std::string>& all) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

struct Tuner::Submission {
  v1::StudyConfig config;
  // Before any suffix; empty if the study has none of its own.
  std::string wanted_name;
  std::vector<std::string> warnings;
  internal::WarmStart warm_start;
  // As it would be suggested and launched.
  TrialRecord first_trial;
  // The study to return instead of a new one.
  StudyPtr existing;

  // For a study with a job.
  os::Environment environment;
  std::unique_ptr<StagedPlan> staged;
  OutputSite output;
  // As things stood when it was checked.
  std::vector<std::string> output_warnings;
};

absl::StatusOr<Tuner::Submission> Tuner::Check(const Request& request) {
  Submission submission{.config = request.config()};
  v1::StudyConfig& config = submission.config;
  if (!request.study_id().empty()) config.set_name(request.study_id());
  RETURN_IF_ERROR(Normalize(config).status());
  RETURN_IF_ERROR(CheckHasWork(config));
  submission.wanted_name = config.name();
  if (!config.hyperparameters().has_seed()) {
    config.mutable_hyperparameters()->set_seed(
        static_cast<int64_t>(os::RandomBits() >> 33));
  }
  RETURN_IF_ERROR(ChooseName(request, submission));
  if (submission.existing != nullptr) return submission;
  ASSIGN_OR_RETURN(submission.warm_start,
                   GatherWarmStart(config.hyperparameters(), {}, *registry_,
                                   submission.warnings));
  // This also refuses a study whose model cannot be loaded.
  ASSIGN_OR_RETURN(
      const ParamMap params,
      FirstSuggestion(config.hyperparameters(), submission.warm_start));
  submission.first_trial =
      NewTrial(NewStudy(config), config.hyperparameters().seed(), 1, params,
               v1::Trial::SUGGESTED, absl::Now());
  if (HasCommand(config)) {
    RETURN_IF_ERROR(CheckJob(request.submitter(), submission));
  }
  return submission;
}

absl::Status Tuner::CheckJob(const v1::Submitter& sender,
                             Submission& submission) {
  const v1::StudyConfig& config = submission.config;
  ASSIGN_OR_RETURN(job::Submitter submitter,
                   planner_->SubmitterOf(
                       config.job(), os::ParseEnvironment(sender.environment()),
                       sender.working_dir()));
  RETURN_IF_ERROR(
      job::SettleExecutor(submitter, *submission.config.mutable_job()));
  RETURN_IF_ERROR(Normalize(submission.config).status());
  submission.environment = submitter.environment;
  ASSIGN_OR_RETURN(submission.output,
                   OutputSite::Survey(home_, submitter, config.job()));
  ASSIGN_OR_RETURN(submission.staged, planner_->Stage(submitter, config.job()));
  Append(submitter.warnings, submission.warnings);

  Launcher::Job job{.config = config,
                    .environment = submission.environment,
                    .plan = submission.staged->plan()};
  *job.study.mutable_study() = NewStudy(config);
  submission.output_warnings = submission.output.Choose(
      config.name(), std::bind_front(&Tuner::IsOutputTaken, this), job.study);
  submission.first_trial.mutable_run()->set_attempt_id(os::RandomId());
  ASSIGN_OR_RETURN(const internal::Launch launch,
                   launcher_->Show(job, submission.first_trial));
  if (auto warning =
          job::CommandWarning(config, submission.first_trial.trial())) {
    submission.warnings.push_back(*std::move(warning));
  }
  const auto warnings = executor_->Check(launch);
  // Clients take UNAVAILABLE to mean that this server is away.
  if (absl::IsUnavailable(warnings.status())) {
    return absl::FailedPreconditionError(warnings.status().message());
  }
  RETURN_IF_ERROR(warnings.status());
  Append(*warnings, submission.warnings);
  return absl::OkStatus();
}

bool Tuner::IsOutputTaken(const std::string& location) {
  return std::ranges::any_of(registry_->Loaded(), [&](const StudyPtr& study) {
    const auto lock = study->Lock();
    return !HasEnded(study->record().study()) &&
           PlaceOf(study->record()) == location;
  });
}

absl::Status Tuner::Vacate(const internal::StudyRecord& heir) {
  ASSIGN_OR_RETURN(const std::vector<StudyPtr> studies, registry_->All());
  for (const StudyPtr& study : studies) {
    const auto lock = study->Lock();
    if (!study->record().is_flat() ||
        PlaceOf(study->record()) != PlaceOf(heir)) {
      continue;
    }
    if (!HasEnded(study->record().study())) {
      return absl::FailedPreconditionError(
          absl::StrCat("the output is in use: ", study->config().name(),
                       " was just resumed"));
    }
    Draft draft(*study);
    internal::StudyRecord& record = draft.EditStudy();
    RETURN_IF_ERROR(LeaveFlatPlace(home_, study->config().name(), record));
    for (int64_t id = 1; id <= std::ssize(study->trials()); ++id) {
      if (study->trial(id).record.trial().directory().empty()) continue;
      v1::Trial& trial = *draft.EditTrial(id).mutable_trial();
      trial.set_directory(TrialFolder(record, study->config(), id));
      trial.clear_model_uri();
      trial.clear_output_uri();
    }
    RETURN_IF_ERROR(draft.Commit(Durability::kSurvivesPowerCut));
  }
  return absl::OkStatus();
}

absl::Status Tuner::ChooseName(const Request& request, Submission& submission) {
  v1::StudyConfig& config = submission.config;
  const bool is_nameless = submission.wanted_name.empty();
  const std::string wanted = is_nameless ? "study" : submission.wanted_name;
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

absl::StatusOr<StudyPtr> Tuner::StoreStudy(Submission& submission,
                                           const std::string& request_id) {
  store::StoredStudy stored{.config = submission.config};
  v1::Study& study = *stored.record.mutable_study() = NewStudy(stored.config);
  if (!HasCommand(stored.config)) {
    return registry_->Add(std::move(stored), submission.warm_start, request_id);
  }
  ASSIGN_OR_RETURN(
      const auto warnings,
      submission.output.Claim(stored.config.name(),
                              std::bind_front(&Tuner::IsOutputTaken, this),
                              stored.record));
  Append(warnings, submission.warnings);
  const StudyFiles files(home_, study.uid());
  absl::Cleanup undo = [&, record = stored.record] {
    files.Remove().IgnoreError();
    ReleaseOutput(record);
  };
  if (stored.record.is_flat()) RETURN_IF_ERROR(Vacate(stored.record));
  RETURN_IF_ERROR(files.SaveEnvironment(submission.environment));
  RETURN_IF_ERROR(submission.staged->Keep(files));
  stored.record.set_plan_id(submission.staged->id());
  ShowPlan(submission.staged->plan(), stored.config.job(), study);
  ASSIGN_OR_RETURN(
      StudyPtr added,
      registry_->Add(std::move(stored), submission.warm_start, request_id));
  std::move(undo).Cancel();
  return added;
}

absl::StatusOr<StudyPtr> Tuner::FindCreated(const std::string& request_id) {
  ASSIGN_OR_RETURN(const auto receipt, store_->FindReceipt(request_id));
  if (!receipt) return StudyPtr();
  return registry_->Find(receipt->study_name());
}

absl::StatusOr<v1::CreateStudyResponse> Tuner::CreateStudy(
    const Request& request) {
  v1::CreateStudyResponse response;
  ASSIGN_OR_RETURN(StudyPtr study, FindCreated(request.request_id()));
  if (study == nullptr) {
    // This may take minutes, in which the name or the request id can be taken.
    absl::StatusOr<Submission> submission = Check(request);
    const std::lock_guard naming(naming_mutex_);
    ASSIGN_OR_RETURN(study, FindCreated(request.request_id()));
    if (study == nullptr) {
      RETURN_IF_ERROR(submission.status());
      if (!submission->existing)
        RETURN_IF_ERROR(ChooseName(request, *submission));
      study = submission->existing;
    }
    if (study == nullptr) {
      ASSIGN_OR_RETURN(study, StoreStudy(*submission, request.request_id()));
      os::Log(StudyName(submission->config.name()) + " is created");
      response.mutable_warnings()->Assign(submission->warnings.begin(),
                                          submission->warnings.end());
    }
  }
  const auto lock = study->Lock();
  FollowUp(study);
  *response.mutable_study() = study->View();
  return response;
}

absl::StatusOr<v1::PreviewStudyResponse> Tuner::PreviewStudy(
    const Request& request) {
  ASSIGN_OR_RETURN(Submission submission, Check(request));
  Append(submission.output_warnings, submission.warnings);
  v1::PreviewStudyResponse response;
  *response.mutable_trial() = submission.first_trial.trial();
  response.mutable_warnings()->Assign(submission.warnings.begin(),
                                      submission.warnings.end());
  return response;
}

}  // namespace kriger::tuner
