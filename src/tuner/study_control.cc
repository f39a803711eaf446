// The Tuner's calls that stop, resume and delete a study.

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/fingerprint.h"
#include "job/planning/snapshot.h"
#include "os/files.h"
#include "os/log.h"
#include "study/executors.h"
#include "tuner/output_folders.h"
#include "tuner/stopping_conditions.h"
#include "tuner/study_ending.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

absl::Status SetBudget(int max_trials, Draft& draft) {
  const LiveStudy& study = draft.study();
  RETURN_IF_ERROR(CheckNewBudget(study, max_trials, study.CountedTrials()));
  if (max_trials != study.spec().max_trials()) {
    draft.EditConfig().mutable_hyperparameters()->set_max_trials(max_trials);
  }
  return absl::OkStatus();
}

// A job that never worked has presumably been mended, so its crashes were the
// bug's and must not teach the model. But a trial that has crashed again with
// no sign of a change is left failed, so that the study can move on.
int RetryCrashes(bool job_changed, Draft& draft) {
  int count = 0;
  for (const int64_t id : draft.study().ids(v1::Trial::FAILED)) {
    const TrialRecord& record = draft.study().trial(id).record;
    if (Crashed(record) &&
        draft.study().space().Allows(draft.study().trial(id).point) &&
        (job_changed || record.forgotten_attempts() == 0)) {
      Retry(draft.EditTrial(id));
      ++count;
    }
  }
  return count;
}

// What a `resume` finds of a study's job. Looking needs no lock.
struct JobReview {
  v1::JobSpec job;
  bool code_changed = false;
  std::vector<std::string> warnings;
  // For a refresh.
  os::Environment environment;
  std::unique_ptr<StagedPlan> staged;
  // An imported study has no place for its trials until it is refreshed.
  bool needs_place = false;
  OutputSite output;
};

// A project's folder may have been moved since the study was submitted.
void FindWorkingDir(const v1::ResumeStudyRequest& request, JobReview& review) {
  const std::string stored = review.job.working_dir();
  if (os::IsDirectory(stored) ||
      (RunsInImage(review.job) && review.job.code_in_image())) {
    return;
  }
  const std::string& present = request.refresh().working_dir();
  const bool moves = present.starts_with('/') && os::IsDirectory(present);
  if (moves) review.job.set_working_dir(present);
  review.warnings.push_back(ToUtf8(
      absl::StrCat("the job's folder ", stored, " is gone; ",
                   moves ? "trials now run in " + present
                         : "run `kriger resume --refresh` in its new place")));
}

absl::Status Refresh(const os::Home& home, const Planner& planner,
                     const v1::Submitter& sender, JobReview& review) {
  ASSIGN_OR_RETURN(job::Submitter submitter,
                   planner.SubmitterOf(
                       review.job, os::ParseEnvironment(sender.environment()),
                       sender.working_dir()));
  ASSIGN_OR_RETURN(review.staged, planner.Stage(submitter, review.job));
  if (review.needs_place) {
    ASSIGN_OR_RETURN(review.output,
                     OutputSite::Survey(home, submitter, review.job));
  }
  review.environment = std::move(submitter.environment);
  review.warnings.insert(review.warnings.end(), submitter.warnings.begin(),
                         submitter.warnings.end());
  return absl::OkStatus();
}

// Compares the code with the study's, or on a refresh plans the job anew.
absl::Status ReviewJob(const os::Home& home, const Planner& planner,
                       const StudyFiles& files,
                       const v1::ResumeStudyRequest& request,
                       const std::string& fingerprint, JobReview& review) {
  const std::optional<v1::SourceSpec> source = job::SourceOf(review.job);
  if (!source) FindWorkingDir(request, review);
  if (request.has_refresh()) {
    return Refresh(home, planner, request.refresh(), review);
  }
  if (review.needs_place) return ImportedWithoutCode();
  if (source) {
    const auto submitter = planner.SubmitterOf(
        review.job, files.LoadEnvironment().value_or(os::Environment()), "/");
    if (submitter.ok() &&
        job::HasSourceChanged(*submitter, *source, fingerprint)) {
      review.warnings.emplace_back(
          "the source has changed, but trials still run the snapshot that was "
          "taken of it; --refresh takes a new one");
    }
  } else if (job::CodeFingerprint(review.job) != fingerprint) {
    review.code_changed = true;
    review.warnings.emplace_back(
        "the code has changed since the study was submitted, so old and new "
        "results may not compare; --refresh accepts the change, `kriger retry` "
        "reruns trials and `kriger discard` drops them");
  }
  return absl::OkStatus();
}

absl::Status ApplyReview(const StudyFiles& files, JobReview& review,
                         Draft& draft, v1::ResumeStudyResponse& response) {
  const LiveStudy& study = draft.study();
  response.mutable_warnings()->Add(review.warnings.begin(),
                                   review.warnings.end());
  if (review.job.working_dir() != study.config().job().working_dir()) {
    draft.EditConfig().mutable_job()->set_working_dir(review.job.working_dir());
  }
  if (review.needs_place && study.record().study().directory().empty()) {
    // The output's own folder may be the original's, so it gets one within.
    const auto is_taken = [&](const std::string& place) {
      return place == review.output.location();
    };
    RETURN_IF_ERROR(
        review.output.Claim(study.config().name(), is_taken, draft.EditStudy())
            .status());
  }
  if (review.staged != nullptr) {
    RETURN_IF_ERROR(files.SaveEnvironment(review.environment));
    RETURN_IF_ERROR(review.staged->Keep(files));
    draft.EditStudy().set_plan_id(review.staged->id());
    ShowPlan(review.staged->plan(), review.job,
             *draft.EditStudy().mutable_study());
  }
  if (study.state() == v1::Study::FAILED && !HasAnyResult(study)) {
    const int count =
        RetryCrashes(review.code_changed || review.staged != nullptr, draft);
    if (count > 0) {
      response.add_warnings(absl::StrCat(
          "rerunning the ", CountOf(count, "trial"), " that crashed"));
    }
  }
  return absl::OkStatus();
}

absl::Time EndOfFirstTrial(const LiveStudy& study) {
  if (study.trials().empty()) return absl::InfinitePast();
  const auto& attempts = study.trial(1).record.trial().attempts();
  return attempts.empty() ? absl::InfinitePast()
                          : ToTime(attempts.rbegin()->end_time());
}

}  // namespace

absl::Status Tuner::StopAndAwait(Locked& locked) {
  LiveStudy& study = *locked.study;
  if (study.state() == v1::Study::ACTIVE) {
    Draft draft(study);
    BeginStop(v1::Study::STOPPED, "stopped on request", draft);
    RETURN_IF_ERROR(Commit(locked.study, draft));
  }
  return Await(locked, [&] { return study.state() != v1::Study::STOPPING; });
}

absl::StatusOr<v1::Study> Tuner::StopStudy(
    const v1::StopStudyRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  RETURN_IF_ERROR(StopAndAwait(locked));
  return locked.study->View();
}

absl::StatusOr<v1::ResumeStudyResponse> Tuner::ResumeStudy(
    const v1::ResumeStudyRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  LiveStudy& study = *locked.study;
  const StudyFiles files(home_, study.uid());
  JobReview review{.job = study.config().job()};
  if (study.has_command()) {
    const std::string fingerprint = study.record().study().code_fingerprint();
    review.needs_place = study.record().study().directory().empty();
    locked.lock.unlock();
    RETURN_IF_ERROR(
        ReviewJob(home_, *planner_, files, request, fingerprint, review));
    locked.lock.lock();
    RETURN_IF_ERROR(study.CheckExists());
  }
  RETURN_IF_ERROR(
      Await(locked, [&] { return study.state() != v1::Study::STOPPING; }));
  v1::ResumeStudyResponse response;
  ASSIGN_OR_RETURN(const auto earlier,
                   FindEarlierCall(study, request.request_id()));
  if (!earlier) {
    Draft draft(study);
    if (request.has_max_trials()) {
      RETURN_IF_ERROR(SetBudget(request.max_trials(), draft));
    }
    if (study.has_command()) {
      RETURN_IF_ERROR(ApplyReview(files, review, draft, response));
    }
    ASSIGN_OR_RETURN(const bool is_let_off,
                     ReviewConditions(request, draft, response));
    const bool may_have_work =
        study.own_state() != v1::Study::COMPLETED || study.is_confirming() ||
        is_let_off || study.HasTrialsToGive() || request.has_max_trials();
    if (study.own_state() != v1::Study::ACTIVE && may_have_work) {
      Reactivate(draft);
    }
    draft.KeepReceipt(request.request_id());
    RETURN_IF_ERROR(Commit(locked.study, draft));
  }
  *response.mutable_study() = study.View();
  return response;
}

absl::Status Tuner::DeleteStudy(const v1::DeleteStudyRequest& request) {
  ASSIGN_OR_RETURN(const auto receipt,
                   store_->FindReceipt(request.request_id()));
  if (receipt) return absl::OkStatus();
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  LiveStudy& study = *locked.study;
  while (!study.launched().empty()) RETURN_IF_ERROR(StopAndAwait(locked));
  RETURN_IF_ERROR(study.CheckExists());
  const internal::StudyRecord record = study.record();
  const v1::StudyConfig config = study.config();
  const int64_t trial_count = std::ssize(study.trials());
  const absl::Time first_end = EndOfFirstTrial(study);
  study.SetDeleted(true);
  locked.lock.unlock();
  absl::Cleanup restore = [&] {
    locked.lock.lock();
    study.SetDeleted(false);
    FollowUp(locked.study);
  };

  // Files go first: on a full disk, that makes room for the transaction.
  if (request.delete_artifacts()) {
    std::set<std::string> folders;
    if (record.is_flat()) {
      ASSIGN_OR_RETURN(folders, registry_->StudyFolders());
    }
    RETURN_IF_ERROR(
        RemoveOutputs(record, config, trial_count, folders, first_end));
  }
  RETURN_IF_ERROR(StudyFiles(home_, study.uid()).Remove());
  RETURN_IF_ERROR(registry_->Remove(study, request.request_id()));
  std::move(restore).Cancel();
  os::Log(request.name() + " is deleted");
  return absl::OkStatus();
}

}  // namespace kriger::tuner
