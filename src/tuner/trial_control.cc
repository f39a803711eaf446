// The Tuner's calls with which a user stops, retries and discards trials.

#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "study/parameter_constraints.h"
#include "tuner/study_ending.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

absl::StatusOr<std::vector<int64_t>> ExistingIds(
    const LiveStudy& study,
    const google::protobuf::RepeatedField<int64_t>& listed,
    std::set<int64_t> ids = {}) {
  for (const int64_t id : listed) {
    RETURN_IF_ERROR(study.CheckTrialExists(id));
    ids.insert(id);
  }
  return std::vector<int64_t>(ids.begin(), ids.end());
}

absl::Status CheckNotRunning(const v1::Trial& trial) {
  if (trial.state() != v1::Trial::RUNNING) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("trial ", trial.id(), " has been launched: stop it first"));
}

absl::Status RetryAll(const std::vector<int64_t>& ids, Draft& draft) {
  const LiveStudy& study = draft.study();
  int64_t brought_back = 0;
  for (const int64_t id : ids) {
    const v1::Trial& trial = study.trial(id).record.trial();
    RETURN_IF_ERROR(CheckNotRunning(trial));
    RETURN_IF_ERROR(
        job::About(absl::StrCat("trial ", id),
                   CheckAllowed(study.space(), study.trial(id).point)));
    if (trial.discarded() && trial.origin() != v1::Trial::CONFIRMATION) {
      ++brought_back;
    }
    if (HasEnded(trial)) Retry(draft.EditTrial(id));
  }
  if (!ids.empty()) ReactivateIfEndedByItself(draft);
  return CheckBudget(study, brought_back);
}

template <typename Response>
Response Describe(const LiveStudy& study, const std::vector<int64_t>& ids) {
  Response response;
  *response.mutable_study() = study.View();
  for (const int64_t id : ids) *response.add_trials() = study.View(id);
  return response;
}

}  // namespace

absl::StatusOr<v1::Trial> Tuner::StopTrial(
    const v1::StopTrialRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockTrial(request.name()));
  const int64_t id = locked.trial_id;
  const std::string reason = "stopped on request";
  Draft draft(*locked.study);
  if (IsLaunched(locked.record())) {
    TrialRecord::Run& run = *draft.EditTrial(id).mutable_run();
    run.set_intent(TrialRecord::CANCEL);
    run.set_intent_reason(reason);
  } else if (!HasEnded(locked.record().trial())) {
    draft.EndTrial(id, {v1::Trial::CANCELLED, reason});
  }
  RETURN_IF_ERROR(Commit(locked.study, draft));
  RETURN_IF_ERROR(Await(locked, [&] {
    return locked.record().run().intent() != TrialRecord::CANCEL;
  }));
  return locked.study->View(id);
}

absl::StatusOr<v1::RetryTrialsResponse> Tuner::RetryTrials(
    const v1::RetryTrialsRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.parent()));
  LiveStudy& study = *locked.study;
  if (request.trial_ids().empty() && !request.failed()) {
    return absl::InvalidArgumentError(
        "name the trials to retry, or set failed");
  }
  RETURN_IF_ERROR(
      Await(locked, [&] { return study.state() != v1::Study::STOPPING; }));
  ASSIGN_OR_RETURN(const auto earlier,
                   FindEarlierCall(study, request.request_id()));
  if (earlier) return Describe<v1::RetryTrialsResponse>(study, *earlier);

  std::set<int64_t> failed;
  if (request.failed()) failed = study.ids(v1::Trial::FAILED);
  // What failed elsewhere, or has been ruled out since, is not worth a run.
  std::erase_if(failed, [&study](int64_t id) {
    const LiveTrial& trial = study.trial(id);
    return trial.record.trial().origin() == v1::Trial::ADDED ||
           !study.space().Allows(trial.point);
  });
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   ExistingIds(study, request.trial_ids(), failed));
  Draft draft(study);
  RETURN_IF_ERROR(RetryAll(ids, draft));
  draft.KeepReceipt(request.request_id(), ids);
  RETURN_IF_ERROR(Commit(locked.study, draft));
  return Describe<v1::RetryTrialsResponse>(study, ids);
}

absl::StatusOr<v1::DiscardTrialsResponse> Tuner::DiscardTrials(
    const v1::DiscardTrialsRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockStudy(request.parent()));
  LiveStudy& study = *locked.study;
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   ExistingIds(study, request.trial_ids()));
  Draft draft(study);
  for (const int64_t id : ids) {
    const v1::Trial& trial = study.trial(id).record.trial();
    RETURN_IF_ERROR(CheckNotRunning(trial));
    if (trial.discarded()) continue;
    if (!HasEnded(trial))
      draft.EndTrial(id, {v1::Trial::CANCELLED, "discarded"});
    draft.EditTrial(id).mutable_trial()->set_discarded(true);
    // Clients may ask for the freed trials; a job spends them only on `resume`.
    if (!study.has_command() && study.own_state() == v1::Study::COMPLETED) {
      Reactivate(draft);
    }
  }
  RETURN_IF_ERROR(Commit(locked.study, draft));
  return Describe<v1::DiscardTrialsResponse>(study, ids);
}

}  // namespace kriger::tuner
