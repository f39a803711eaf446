// The Tuner's calls for whoever runs a trial: ask, report and tell.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/tokens.h"
#include "study/names.h"
#include "tuner/attempt_ending.h"
#include "tuner/early_stopping.h"
#include "tuner/hand_out.h"
#include "tuner/leases.h"
#include "tuner/results.h"
#include "tuner/study_ending.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr int kMaxSuggestions = 1000;
constexpr absl::Duration kDefaultLease = absl::Minutes(1);
constexpr absl::Duration kMaxLease = absl::Hours(24 * 365);

std::string WhyNoMoreTrials(const LiveStudy& study) {
  if (study.is_confirming()) return study.record().reason_after_confirming();
  return study.state() == v1::Study::ACTIVE ? UsedUpReason(study)
                                            : study.record().study().reason();
}

absl::Status Refuse(const v1::Trial& trial, absl::string_view why) {
  return absl::FailedPreconditionError(
      absl::StrCat("trial ", trial.id(), " ", why));
}

// Whether the caller, who names `attempt` or 0, may still speak for the trial.
// A client keeps that right over a requeued trial until another takes it, so
// that a result which comes late is not lost.
absl::Status CheckCaller(const LiveStudy& study, const TrialRecord& record,
                         int attempt) {
  const v1::Trial& trial = record.trial();
  if (HasEnded(trial)) {
    return Refuse(trial, absl::StrCat("has already ended as ",
                                      v1::Trial::State_Name(trial.state())));
  }
  if (attempt != 0 && (attempt != trial.attempts_size() ||
                       attempt <= record.forgotten_attempts())) {
    return Refuse(trial, absl::StrCat("has been handed out anew, so attempt ",
                                      attempt, " no longer counts"));
  }
  if (!record.has_run() && study.has_command() && !trial.has_lease()) {
    return Refuse(trial, "is waiting to be launched");
  }
  return absl::OkStatus();
}

absl::Status CheckAsker(const LiveStudy& study, const TrialRecord& record,
                        int attempt) {
  if (IsLaunched(record)) {
    return Refuse(record.trial(),
                  "was launched by Kriger, and ends when its command does");
  }
  return CheckCaller(study, record, attempt);
}

bool WasEndedFromOutside(const v1::Trial& trial) {
  return trial.state() == v1::Trial::CANCELLED ||
         trial.state() == v1::Trial::STOPPED;
}

std::vector<int64_t> HeldBy(const std::string& client, LiveStudy& study,
                            size_t most) {
  const auto lock = study.Lock();
  std::vector<int64_t> ids;
  for (const int64_t id : study.ids(v1::Trial::RUNNING)) {
    const TrialRecord& record = study.trial(id).record;
    if (ids.size() < most && !IsLaunched(record) &&
        !record.run().told_to_stop() &&
        record.trial().attempts().rbegin()->location() == client) {
      ids.push_back(id);
    }
  }
  return ids;
}

// A wrong token must not even learn which studies exist.
absl::Status RefuseToken() {
  return absl::PermissionDeniedError(
      "this token does not belong to a running attempt of that trial");
}

// A report that has been checked, and is not yet stored.
struct Accepted {
  int64_t id = 0;
  bool is_drafted = false;
  bool has_objective = false;
  bool is_first_value = false;
};

absl::StatusOr<Accepted> AcceptReport(LiveStudy& study, const ReportCall& call,
                                      Draft& draft) {
  const v1::ReportMetricRequest& request = *call.request;
  ASSIGN_OR_RETURN(const TrialPath path, ParseTrialName(request.name()));
  const int64_t id = path.trial_id;
  const absl::Status exists = study.CheckTrialExists(id);
  if (call.attempt_token &&
      !(exists.ok() && TokensMatch(*call.attempt_token,
                                   study.trial(id).record.run().token()))) {
    return RefuseToken();
  }
  RETURN_IF_ERROR(exists);
  const LiveTrial& trial = study.trial(id);
  if (WasEndedFromOutside(trial.record.trial())) return Accepted{id};
  RETURN_IF_ERROR(CheckCaller(study, trial.record, request.attempt()));
  if (!HasCountedAttempt(trial.record)) {
    return Refuse(trial.record.trial(), "has not been asked for");
  }

  internal::Report report;
  report.set_channel(v1::RPC);
  report.set_request_id(request.request_id());
  v1::Measurement& measurement = *report.mutable_measurement();
  *measurement.mutable_metrics() = request.metrics();
  if (request.has_step()) measurement.set_step(request.step());
  RETURN_IF_ERROR(trial.measurements.Check(measurement));
  RETURN_IF_ERROR(ExtendLease(study, id));
  if (request.metrics().empty()) return Accepted{id};
  draft.AddReport(id, std::move(report));
  const std::string& metric = study.objective().metric();
  const bool has_objective = request.metrics().contains(metric);
  return Accepted{.id = id,
                  .is_drafted = true,
                  .has_objective = has_objective,
                  .is_first_value = has_objective &&
                                    trial.measurements.Find(metric) == nullptr};
}

// `stored` is the outcome of the draft that the report was given to.
absl::StatusOr<v1::ReportMetricResponse> FinishReport(
    const StudyPtr& study, const absl::StatusOr<Accepted>& report,
    const absl::Status& stored, Agenda& agenda) {
  RETURN_IF_ERROR(report.status());
  if (report->is_drafted) RETURN_IF_ERROR(stored);
  const int64_t id = report->id;
  if (report->has_objective) RETURN_IF_ERROR(JudgeTrial(*study, id));
  // A verdict has to be delivered, and launches may have been held back.
  const TrialRecord& record = study->trial(id).record;
  const bool has_news =
      IsLaunched(record) &&
      (record.run().intent() != TrialRecord::INTENT_UNSPECIFIED ||
       (report->is_first_value && !HasAnyResult(*study)));
  agenda.AddStudy(study,
                  has_news ? absl::InfinitePast() : LeaseEnd(*study, id));
  return AnswerReport(*study, id);
}

// Stores the reports in one transaction, and then answers each.
void HandleReports(const StudyPtr& study, const std::vector<ReportCall>& calls,
                   Agenda& agenda) {
  auto lock = study->Lock();
  Draft draft(*study);
  std::vector<absl::StatusOr<Accepted>> reports;
  reports.reserve(calls.size());
  for (const ReportCall& call : calls) {
    reports.push_back(AcceptReport(*study, call, draft));
  }
  const absl::Status stored = draft.Commit(Durability::kSurvivesKill);
  std::vector<absl::StatusOr<v1::ReportMetricResponse>> answers;
  answers.reserve(calls.size());
  for (const absl::StatusOr<Accepted>& report : reports) {
    answers.push_back(FinishReport(study, report, stored, agenda));
  }
  lock.unlock();
  for (size_t i = 0; i < calls.size(); ++i) {
    calls[i].answer(std::move(answers[i]));
  }
}

}  // namespace

absl::StatusOr<v1::SuggestTrialsResponse> Tuner::SuggestTrials(
    const v1::SuggestTrialsRequest& request) {
  return SuggestTrialsTo("", request);
}

absl::StatusOr<v1::SuggestTrialsResponse> Tuner::SuggestTrialsTo(
    const std::string& client, const v1::SuggestTrialsRequest& request) {
  if (request.count() < 0 || request.count() > kMaxSuggestions) {
    return absl::InvalidArgumentError(
        absl::StrCat("count must be from 1 to ", kMaxSuggestions));
  }
  const absl::Duration lease =
      request.has_lease() ? ToDuration(request.lease()) : kDefaultLease;
  if (lease <= absl::ZeroDuration() || lease > kMaxLease) {
    return absl::InvalidArgumentError(
        "lease must be above 0 and at most a year");
  }
  ASSIGN_OR_RETURN(const StudyPtr study, registry_->Find(request.parent()));
  const int count = std::max(request.count(), 1);
  const auto start = [&](const Draft& draft, TrialRecord& record) {
    StartLease(lease, draft.now(), record);
    record.mutable_trial()->mutable_attempts()->rbegin()->set_location(client);
  };
  std::vector<int64_t> ids;
  if (!client.empty()) ids = HeldBy(client, *study, count);
  if (const int more = count - static_cast<int>(ids.size()); more > 0) {
    ASSIGN_OR_RETURN(const std::vector<int64_t> started,
                     HandOut(*study, {.count = more,
                                      .request_id = request.request_id(),
                                      .start = start}));
    ids.insert(ids.end(), started.begin(), started.end());
  }
  const auto lock = study->Lock();
  v1::SuggestTrialsResponse response;
  for (const int64_t id : ids) {
    *response.add_trials() = study->View(id);
    agenda_.AddStudy(study, LeaseEnd(*study, id));
  }
  if (std::ssize(ids) < count) {
    FollowUp(study);
    response.set_reason(WhyNoMoreTrials(*study));
  }
  return response;
}

absl::Status Tuner::AdviseStop(const std::string& trial_name) {
  ASSIGN_OR_RETURN(const Locked locked, LockTrial(trial_name));
  if (!locked.record().has_run()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckAsker(*locked.study, locked.record(), /*attempt=*/0));
  Draft draft(*locked.study);
  TrialRecord::Run& run = *draft.EditTrial(locked.trial_id).mutable_run();
  if (run.intent() == TrialRecord::INTENT_UNSPECIFIED) {
    run.set_intent(TrialRecord::STOP_EARLY);
    run.set_intent_reason("stopped on request");
  }
  run.set_told_to_stop(true);
  return Commit(locked.study, draft);
}

absl::StatusOr<bool> Tuner::IsAdvisedToStop(const std::string& trial_name) {
  ASSIGN_OR_RETURN(const Locked locked, LockTrial(trial_name));
  return locked.record().run().told_to_stop();
}

void Tuner::ReportMetric(ReportCall call) {
  const absl::StatusOr<TrialPath> path = ParseTrialName(call.request->name());
  const absl::StatusOr<StudyPtr> study =
      path.ok() ? registry_->Find(path->study_name) : path.status();
  if (!study.ok()) {
    call.answer(call.attempt_token ? RefuseToken() : study.status());
    return;
  }
  reports_.Submit((*study)->key(), std::move(call),
                  [&](const std::vector<ReportCall>& calls) {
                    HandleReports(*study, calls, agenda_);
                  });
}

absl::StatusOr<v1::Trial> Tuner::CompleteTrial(
    const v1::CompleteTrialRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockTrial(request.name()));
  LiveStudy& study = *locked.study;
  const int64_t id = locked.trial_id;
  ASSIGN_OR_RETURN(const auto earlier,
                   FindEarlierCall(study, request.request_id()));
  // A client that obeys `should_stop` completes a trial that has been
  // cancelled.
  const bool obeys_stop = WasEndedFromOutside(locked.record().trial()) &&
                          request.result().metrics().empty();
  if (earlier || obeys_stop) return study.View(id);
  RETURN_IF_ERROR(CheckAsker(study, locked.record(), request.attempt()));

  Draft draft(study);
  RETURN_IF_ERROR(
      AddResult(id, request.result(), !request.has_failure(), draft));
  if (request.has_duration()) {
    RETURN_IF_ERROR(SetDurationOf(id, request.duration(), draft));
  }
  const std::string failure = ReasonOfFailure(request.failure());
  if (locked.record().run().intent() == TrialRecord::STOP_EARLY &&
      !RanOnToItsEnd(study, id)) {
    if (request.has_failure())
      NoteFailureAfterVerdict(failure, draft.EditTrial(id));
    CarryOutIntent(id, draft);
  } else if (request.has_failure()) {
    draft.EndTrial(id, {v1::Trial::FAILED, failure, TrialRecord::PARAMETERS});
  } else {
    draft.EndTrial(id, {v1::Trial::SUCCEEDED});
  }
  draft.KeepReceipt(request.request_id(), {id});
  RETURN_IF_ERROR(Commit(locked.study, draft));
  return study.View(id);
}

absl::Status Tuner::RenewLease(const v1::RenewLeaseRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockTrial(request.name()));
  LiveStudy& study = *locked.study;
  RETURN_IF_ERROR(CheckAsker(study, locked.record(), request.attempt()));
  RETURN_IF_ERROR(ExtendLease(study, locked.trial_id));
  agenda_.AddStudy(locked.study, LeaseEnd(study, locked.trial_id));
  return absl::OkStatus();
}

absl::StatusOr<v1::Trial> Tuner::ReleaseTrial(
    const v1::ReleaseTrialRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockTrial(request.name()));
  LiveStudy& study = *locked.study;
  const int64_t id = locked.trial_id;
  if (locked.record().has_run()) {
    RETURN_IF_ERROR(CheckAsker(study, locked.record(), request.attempt()));
    Draft draft(study);
    if (!CarryOutIntent(id, draft)) {
      Requeue("released by its client", draft.now(), draft.EditTrial(id));
    }
    RETURN_IF_ERROR(Commit(locked.study, draft));
  }
  return study.View(id);
}

}  // namespace kriger::tuner
