// The Tuner's calls that stop, resume and delete a study.

#include <algorithm>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/fingerprint.h"
#include "job/launch.h"
#include "os/files.h"
#include "os/log.h"
#include "tuner/stopping_conditions.h"
#include "tuner/study_ending.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

absl::Status SetBudget(int max_trials, Draft& draft) {
  const LiveStudy& study = draft.study();
  if (max_trials < std::max<int64_t>(study.CountedTrials(), 1)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "maxTrials cannot be ", max_trials,
        ": it is the total, at least 1, and ", study.config().name(),
        " already has ", CountOf(study.CountedTrials(), "trial")));
  }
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
    if (Crashed(record) && (job_changed || record.forgotten_attempts() == 0)) {
      Retry(draft.EditTrial(id));
      ++count;
    }
  }
  return count;
}

// A project's folder may have been moved since the study was submitted.
void FindWorkingDir(const v1::ResumeStudyRequest& request, Draft& draft,
                    v1::ResumeStudyResponse& response) {
  const std::string& stored = draft.study().config().job().working_dir();
  if (os::IsDirectory(stored)) return;
  const std::string& present = request.refresh().working_dir();
  const bool moves = present.starts_with('/') && os::IsDirectory(present);
  if (moves) draft.EditConfig().mutable_job()->set_working_dir(present);
  response.add_warnings(ToUtf8(
      absl::StrCat("the job's folder ", stored, " is gone; ",
                   moves ? "trials now run in " + present
                         : "run `kriger resume --refresh` in its new place")));
}

// Compares the code with the study's, and takes the present one on a refresh.
absl::Status ReviewJob(const os::Home& home,
                       const v1::ResumeStudyRequest& request, Draft& draft,
                       v1::ResumeStudyResponse& response) {
  const LiveStudy& study = draft.study();
  FindWorkingDir(request, draft, response);
  const v1::JobSpec& job = draft.config().job();
  const std::string fingerprint = job::CodeFingerprint(job);
  const bool code_changed =
      fingerprint != study.record().study().code_fingerprint();
  if (request.has_refresh()) {
    const os::Environment environment = job::InheritedEnvironment(
        os::ParseEnvironment(request.refresh().environment()));
    RETURN_IF_ERROR(job::CheckSecrets(job, environment));
    RETURN_IF_ERROR(StudyFiles(home, study.uid()).SaveEnvironment(environment));
    draft.EditStudy().mutable_study()->set_code_fingerprint(fingerprint);
  } else if (code_changed) {
    response.add_warnings(
        "the code has changed since the study was submitted, so old and new "
        "results may not compare; --refresh accepts the change, `kriger retry` "
        "reruns trials and `kriger discard` drops them");
  }
  if (study.state() == v1::Study::FAILED && !HasAnyResult(study)) {
    const int count =
        RetryCrashes(code_changed || request.has_refresh(), draft);
    if (count > 0) {
      response.add_warnings(absl::StrCat(
          "rerunning the ", CountOf(count, "trial"), " that crashed"));
    }
  }
  return absl::OkStatus();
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
      RETURN_IF_ERROR(ReviewJob(home_, request, draft, response));
    }
    ASSIGN_OR_RETURN(const bool is_let_off,
                     ReviewConditions(request, draft, response));
    const bool may_have_work = study.state() != v1::Study::COMPLETED ||
                               is_let_off || study.HasTrialsToGive() ||
                               request.has_max_trials();
    if (study.state() != v1::Study::ACTIVE && may_have_work) Reactivate(draft);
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
  const std::string folder = study.record().study().directory();
  study.SetDeleted(true);
  locked.lock.unlock();
  absl::Cleanup restore = [&] {
    locked.lock.lock();
    study.SetDeleted(false);
    FollowUp(locked.study);
  };

  // Files go first: on a full disk, that makes room for the transaction.
  if (request.delete_artifacts() && !folder.empty()) {
    RETURN_IF_ERROR(os::RemoveTree(folder));
  }
  RETURN_IF_ERROR(StudyFiles(home_, study.uid()).Remove());
  RETURN_IF_ERROR(registry_->Remove(study, request.request_id()));
  std::move(restore).Cancel();
  os::Log(request.name() + " is deleted");
  return absl::OkStatus();
}

}  // namespace kriger::tuner
