#include "tuner/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/log.h"
#include "study/executors.h"
#include "tuner/attempt_ending.h"
#include "tuner/draft.h"
#include "tuner/early_stopping.h"
#include "tuner/launch_order.h"
#include "tuner/leases.h"
#include "tuner/stopping_conditions.h"
#include "tuner/study_ending.h"

namespace kriger::tuner {
namespace {

using Phase = executor::Progress::Phase;

// Nothing announces the end of a fault such as a full disk.
constexpr absl::Duration kRetryAfterFault = absl::Seconds(1);
constexpr size_t kManyAttempts = 64;
constexpr absl::Duration kRestPerAttempt = absl::Microseconds(25);

// A script that has been told to stop gets time to save and exit by itself.
absl::Duration StopDelay(const LiveStudy& study, const LiveTrial& trial) {
  const TrialRecord::Run& run = trial.record.run();
  // Elsewhere, reports that were already on their way follow the verdict.
  const bool ignores_verdict =
      trial.IgnoresVerdict() && RunsLocally(study.config().job());
  const bool may_be_saving =
      run.intent() == TrialRecord::STOP_EARLY && run.told_to_stop() &&
      study.state() == v1::Study::ACTIVE && !ignores_verdict;
  return may_be_saving ? ToDuration(study.config().job().grace_period())
                       : absl::ZeroDuration();
}

// The time in an engine's queue is no part of the trial's.
void RecordQueue(int64_t id, const executor::Progress& progress, Draft& draft) {
  const TrialRecord& known = draft.study().trial(id).record;
  if (!progress.location.empty() &&
      progress.location != known.trial().attempts().rbegin()->location()) {
    draft.EditTrial(id)
        .mutable_trial()
        ->mutable_attempts()
        ->rbegin()
        ->set_location(ToUtf8(progress.location));
  }
  if (!known.run().is_waiting()) return;
  if (progress.entries.empty()) {
    if (const std::string reason = ToUtf8(progress.waits_for);
        reason != known.trial().reason()) {
      draft.EditTrial(id).mutable_trial()->set_reason(reason);
    }
    return;
  }
  TrialRecord& record = draft.EditTrial(id);
  v1::Trial& trial = *record.mutable_trial();
  record.mutable_run()->clear_is_waiting();
  trial.clear_reason();
  // The server may have been away, and another machine's clock may be wrong.
  const internal::JournalEntry& first = progress.entries.front();
  const absl::Time start = std::min(
      draft.now(), first.has_time() ? std::max(ToTime(first.time()),
                                               ToTime(trial.start_time()))
                                    : draft.now());
  SetTime(start, trial.mutable_start_time());
  SetTime(start, trial.mutable_attempts()->rbegin()->mutable_start_time());
}

// Puts the journal's news in `draft`, and the attempt's end if it has come.
void Record(int64_t id, const executor::Progress& progress, Draft& draft) {
  RecordQueue(id, progress, draft);
  for (const internal::JournalEntry& entry : progress.entries) {
    if (entry.has_report()) draft.AddReport(id, entry.report());
    if (entry.has_activity()) {
      draft.EditTrial(id).mutable_trial()->set_reason(entry.activity());
    }
  }
  if (!progress.entries.empty() && progress.entries.back().has_exit()) {
    EndAttempt(id, progress.entries.back().exit(), draft);
  } else if (progress.phase == Phase::kLost) {
    LoseAttempt(id, progress.reason, draft);
  } else if (progress.phase != Phase::kRunning) {
    // The journal no longer holds what has been read from it.
    LoseAttempt(id, "its journal has vanished", draft);
  } else if (!progress.entries.empty()) {
    draft.EditTrial(id).mutable_run()->set_journal_offset(progress.next_offset);
  }
}

}  // namespace

Scheduler::Scheduler(Agenda& agenda, const Launcher& launcher,
                     executor::Executor& executor,
                     const std::vector<StudyPtr>& unfinished)
    : agenda_(agenda), launcher_(launcher), executor_(executor) {
  for (const StudyPtr& study : unfinished) {
    const auto lock = study->Lock();
    for (const int64_t id : study->launched()) Watch(study, id);
    agenda_.AddStudy(study);
  }
  for (const std::string& id : executor_.Attempts()) agenda_.AddAttempt(id);
  // Clients should find what ended while the server was away already recorded.
  for (const StudyPtr& study : unfinished) Tend(study).IgnoreError();
  thread_ = std::thread([this] { Run(); });
}

Scheduler::~Scheduler() {
  agenda_.Close();
  thread_.join();
}

void Scheduler::Run() {
  pthread_setname_np(pthread_self(), "kriger-schedule");
  while (auto work = agenda_.Take()) {
    Round(*work);
    // A round passes over all attempts, so among many their news is gathered.
    if (watched_.size() >= kManyAttempts) {
      absl::SleepFor(kRestPerAttempt * watched_.size());
    }
  }
}

void Scheduler::Round(const Agenda::Work& work) {
  std::map<int64_t, StudyPtr> studies;
  for (const StudyPtr& study : work.studies) studies[study->key()] = study;
  for (const std::string& attempt_id : work.attempt_ids) {
    const auto found = watched_.find(attempt_id);
    if (found == watched_.end()) {
      ClearStray(attempt_id);
      continue;
    }
    found->second.has_news = true;
    studies[found->second.study->key()] = found->second.study;
  }
  const std::set<int64_t> failed = ReviewCommits(studies);
  studies.merge(std::exchange(waiting_for_room_, {}));
  std::vector<StudyPtr> ready;
  for (const auto& [key, study] : studies) {
    if (const absl::Status status = Tend(study); !status.ok()) {
      NoteOutcome(study, status);
    } else if (!failed.contains(key)) {
      ready.push_back(study);
    }
  }
  LaunchAll(ready);
}

absl::Status Scheduler::Tend(const StudyPtr& study) {
  const auto lock = study->Lock();
  if (!study->CheckExists().ok()) return absl::OkStatus();
  // One attempt's trouble must not hold up the others.
  absl::Status status;
  for (const int64_t id : std::set<int64_t>(study->launched())) {
    Watched& watched = Watch(study, id);
    if (watched.has_news) status.Update(Collect(watched));
  }
  status.Update(Settle(*study));
  for (const int64_t id : study->launched()) {
    status.Update(DeliverStop(Watch(study, id)));
  }
  RETURN_IF_ERROR(status);
  ASSIGN_OR_RETURN(const absl::Time next_expiry, ExpireLeases(*study));
  agenda_.AddStudy(study, std::min(next_expiry, Deadline(*study)));
  return Settle(*study);
}

Scheduler::Watched& Scheduler::Watch(const StudyPtr& study, int64_t trial_id) {
  const std::string& attempt_id =
      study->trial(trial_id).record.run().attempt_id();
  return watched_.try_emplace(attempt_id, Watched{study, trial_id})
      .first->second;
}

absl::Status Scheduler::Collect(Watched& watched) {
  LiveStudy& study = *watched.study;
  const int64_t id = watched.trial_id;
  const TrialRecord::Run run = study.trial(id).record.run();
  ASSIGN_OR_RETURN(const executor::Progress progress,
                   executor_.Poll(run.attempt_id(), run.journal_offset()));
  Draft draft(study);
  if (progress.phase != Phase::kNotStarted || run.journal_offset() > 0) {
    Record(id, progress, draft);
  } else if (!CarryOutIntent(id, draft)) {
    RETURN_IF_ERROR(launcher_.Start(study, id));
    watched.has_news = false;
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(draft.Commit(progress.phase == Phase::kRunning
                                   ? Durability::kSurvivesKill
                                   : Durability::kSurvivesPowerCut));
  watched.has_news = false;
  if (!IsLaunched(study.trial(id).record)) {
    launcher_.LogOutcome(study, id);
    Release(run.attempt_id());
    return absl::OkStatus();
  }
  const auto has_objective = [&](const internal::JournalEntry& entry) {
    return entry.report().measurement().metrics().contains(
        study.objective().metric());
  };
  RETURN_IF_ERROR(JudgeTrial(
      study, id, std::ranges::count_if(progress.entries, has_objective)));
  const auto asked = std::find_if(
      progress.entries.rbegin(), progress.entries.rend(),
      [&](const auto& entry) {
        return has_objective(entry) && !entry.report().request_id().empty();
      });
  if (asked == progress.entries.rend() || !study.referee().has_rule() ||
      RunsLocally(study.config().job())) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const v1::ReportMetricResponse answer,
                   AnswerReport(study, id));
  executor_.Answer(run.attempt_id(), asked->report().request_id(),
                   answer.should_stop());
  return absl::OkStatus();
}

absl::Status Scheduler::DeliverStop(Watched& watched) {
  const LiveTrial& trial = watched.study->trial(watched.trial_id);
  const TrialRecord::Run& run = trial.record.run();
  if (run.intent() == TrialRecord::INTENT_UNSPECIFIED) return absl::OkStatus();
  const absl::Duration delay = StopDelay(*watched.study, trial);
  if (watched.stop_delay && *watched.stop_delay <= delay)
    return absl::OkStatus();
  internal::StopOrder order;
  SetDuration(delay, order.mutable_delay());
  RETURN_IF_ERROR(executor_.Stop(run.attempt_id(), order));
  watched.stop_delay = delay;
  return absl::OkStatus();
}

void Scheduler::Release(const std::string& attempt_id) {
  if (const absl::Status status = executor_.Release(attempt_id); !status.ok()) {
    os::Log(status.message());
  }
  watched_.erase(attempt_id);
}

std::set<int64_t> Scheduler::ReviewCommits(
    std::map<int64_t, StudyPtr>& to_tend) {
  std::set<int64_t> failed;
  for (const auto& [study, status, unused] : committer_.TakeOutcomes()) {
    for (const std::string& attempt_id : unused) Release(attempt_id);
    to_tend[study->key()] = study;
    if (status.ok()) continue;
    NoteOutcome(study, status);
    failed.insert(study->key());
  }
  return failed;
}

void Scheduler::LaunchAll(const std::vector<StudyPtr>& studies) {
  LaunchOrder order(studies, committer_);
  while (const StudyPtr study = order.Next()) {
    const int64_t reserved = committer_.Reserved(*study);
    const absl::StatusOr<std::optional<std::string>> attempt_id =
        order.MustYield(*study)
            ? NoRoom("a study that needs more of the machine goes first")
            : launcher_.Reserve(*study, reserved);
    if (attempt_id.ok() && *attempt_id) {
      committer_.Add(study, **attempt_id);
      continue;
    }
    // What the study has waited for is over only once its commit succeeds.
    if (!attempt_id.ok() || reserved == 0) {
      NoteOutcome(study, attempt_id.status());
    }
    order.Drop(study, IsWaitForRoom(attempt_id.status()));
  }
  committer_.Begin();
}

void Scheduler::NoteOutcome(const StudyPtr& study, const absl::Status& status) {
  const auto lock = study->Lock();
  if (!study->CheckExists().ok()) return;
  const std::string reason = ToUtf8(status.message());
  if (IsWaitForRoom(status)) {
    waiting_for_room_[study->key()] = study;
  } else if (!status.ok()) {
    if (reason != study->waiting_for()) {
      os::Log(absl::StrCat(study->name(), " waits: ", reason));
    }
    agenda_.AddStudy(study, absl::Now() + kRetryAfterFault);
  }
  study->SetWaitingFor(reason);
}

void Scheduler::ClearStray(const std::string& attempt_id) {
  // A notification may also come after its attempt was released.
  const std::vector<std::string> held = executor_.Attempts();
  if (std::ranges::find(held, attempt_id) == held.end()) return;
  absl::StatusOr<executor::Progress> progress = executor_.Poll(attempt_id, 0);
  while (progress.ok() && progress->phase == Phase::kRunning &&
         !progress->entries.empty()) {
    progress = executor_.Poll(attempt_id, progress->next_offset);
  }
  if (progress.ok() && progress->phase == Phase::kRunning) {
    executor_.Stop(attempt_id, {}).IgnoreError();
  } else {
    Release(attempt_id);
  }
}

}  // namespace kriger::tuner
