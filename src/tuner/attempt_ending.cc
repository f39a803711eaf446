#include "tuner/attempt_ending.h"

#include <csignal>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "job/locations.h"
#include "os/files.h"
#include "os/spawn.h"
#include "tuner/study_ending.h"

namespace kriger::tuner {
namespace {

using internal::Exit;

// For an ask/tell study, which has no job.retries.
constexpr int kDefaultRetries = 2;
// A full disk costs no retry, but a trial that fills it itself must end.
constexpr int kMaxDiskFullAttempts = 10;
constexpr int kTrialsThatShowTheLength = 15;

std::string WithDetail(const std::string& text, const Exit& exit) {
  return exit.detail().empty() ? text : absl::StrCat(text, ": ", exit.detail());
}

std::string DescribeExit(const Exit& exit) {
  std::string text = absl::StrCat("exited with code ", exit.exit_code());
  if (exit.has_signal()) {
    const std::string name = os::SignalName(exit.signal());
    text = absl::StrCat("was killed by signal ", exit.signal(),
                        name.empty() ? "" : absl::StrCat(" (", name, ")"));
    if (exit.signal() == SIGKILL) text += ", perhaps for lack of memory";
  }
  return WithDetail(text, exit);
}

// An engine's own limit comes with a detail.
std::string TimeOutReason(const Exit& exit, const LiveStudy& study) {
  if (!exit.detail().empty()) return WithDetail("timed out", exit);
  return "timed out: job.timeout is " +
         absl::FormatDuration(ToDuration(study.config().job().timeout()));
}

// Whether the command came to an end that Kriger's order had no part in.
bool EndedByItself(int64_t id, const Exit& exit, const LiveStudy& study) {
  const TrialRecord::Run& run = study.trial(id).record.run();
  return (exit.cause() == Exit::ENDED || exit.cause() == Exit::TIMED_OUT ||
          exit.cause() == Exit::OUT_OF_MEMORY) &&
         run.intent() != TrialRecord::CANCEL &&
         (!run.told_to_stop() || RanOnToItsEnd(study, id));
}

void EndOnFullDisk(int64_t id, Draft& draft) {
  TrialRecord& record = draft.EditTrial(id);
  record.set_disk_full_attempts(record.disk_full_attempts() + 1);
  if (record.disk_full_attempts() < kMaxDiskFullAttempts) {
    Requeue("the disk was full; it runs again once there is room", draft.now(),
            record);
  } else {
    draft.EndTrial(id, {v1::Trial::FAILED,
                        absl::StrCat("the disk was full in ",
                                     kMaxDiskFullAttempts, " attempts"),
                        TrialRecord::MACHINE});
  }
}

// What all trials need fails the study, once, and costs it no trial.
void EndUnprepared(int64_t id, const std::string& detail, Draft& draft) {
  if (!draft.study().trial(id).record.plan_id().empty()) {
    draft.EndTrial(id, {v1::Trial::FAILED, detail, TrialRecord::COMMAND});
    return;
  }
  if (draft.study().state() == v1::Study::ACTIVE) {
    BeginStop(v1::Study::FAILED, detail, draft);
  }
  Requeue(detail.substr(0, detail.find('\n')), draft.now(),
          draft.EditTrial(id));
}

void NoteOutputs(const Exit& exit, v1::Trial& trial) {
  if (exit.cause() == Exit::NOT_PREPARED) return;
  trial.set_output_uri(exit.uploaded_to());
  const std::string& place =
      exit.uploaded_to().empty() ? trial.directory() : exit.uploaded_to();
  trial.set_model_uri(exit.has_model() ? job::JoinLocation(place, "model")
                                       : place);
}

void Conclude(int64_t id, const Exit& exit, Draft& draft) {
  TrialRecord& record = draft.EditTrial(id);
  if (exit.has_exit_code()) {
    record.mutable_trial()->mutable_attempts()->rbegin()->set_exit_code(
        exit.exit_code());
  }
  const bool crashed = exit.cause() == Exit::ENDED &&
                       (exit.has_signal() || exit.exit_code() != 0);
  if (!EndedByItself(id, exit, draft.study())) {
    if (crashed) NoteFailureAfterVerdict(DescribeExit(exit), record);
    if (CarryOutIntent(id, draft)) return;
  }
  const auto fail = [&](const std::string& reason, TrialRecord::Blame blame) {
    draft.EndTrial(id, {v1::Trial::FAILED, reason, blame});
  };
  switch (exit.cause()) {
    case Exit::ENDED:
      if (crashed && record.disk_full_attempts() == 0 &&
          os::SpeaksOfFullDisk(exit.detail())) {
        // Room may have been made as it ended. A second time, the fault is more
        // likely its own, such as a full /dev/shm.
        EndOnFullDisk(id, draft);
      } else if (crashed) {
        fail(DescribeExit(exit), TrialRecord::CRASH);
      } else {
        draft.EndTrial(id, {v1::Trial::SUCCEEDED});
      }
      break;
    case Exit::TIMED_OUT:
      fail(TimeOutReason(exit, draft.study()), TrialRecord::PARAMETERS);
      break;
    case Exit::OUT_OF_MEMORY:
      fail(WithDetail("ran out of memory", exit), TrialRecord::PARAMETERS);
      break;
    case Exit::PREEMPTED:
      Requeue(WithDetail("preempted", exit), draft.now(), record);
      break;
    case Exit::NOT_STARTED:
      fail(exit.detail(), TrialRecord::COMMAND);
      break;
    case Exit::NOT_PREPARED:
      EndUnprepared(id, exit.detail(), draft);
      break;
    case Exit::DISK_FULL:
      EndOnFullDisk(id, draft);
      break;
    default:
      // Also a stop whose order a power cut has wiped from the database.
      LoseAttempt(id,
                  exit.detail().empty() ? "it was interrupted" : exit.detail(),
                  draft);
  }
}

}  // namespace

bool RanOnToItsEnd(const LiveStudy& study, int64_t id) {
  const LiveTrial& trial = study.trial(id);
  const Series* curve = trial.measurements.Find(study.objective().metric());
  if (!trial.IgnoresVerdict() || curve == nullptr) return false;
  // It must be as long as most of the latest that succeeded.
  int compared = 0;
  int equalled = 0;
  const auto& succeeded = study.ids(v1::Trial::SUCCEEDED);
  for (auto other = succeeded.rbegin();
       other != succeeded.rend() && compared < kTrialsThatShowTheLength;
       ++other) {
    const TrialRecord& record = study.trial(*other).record;
    const internal::CurveSketch& sketch = record.sketch();
    if (sketch.steps().empty() || record.trial().origin() == v1::Trial::ADDED) {
      continue;
    }
    ++compared;
    if (curve->last().step >= *sketch.steps().rbegin() &&
        std::ssize(curve->samples()) >= *sketch.reports().rbegin()) {
      ++equalled;
    }
  }
  return 2 * equalled > compared;
}

void NoteFailureAfterVerdict(const std::string& failure, TrialRecord& record) {
  absl::StrAppend(record.mutable_run()->mutable_intent_reason(),
                  "; then it failed: ", failure);
}

bool CarryOutIntent(int64_t id, Draft& draft) {
  TrialRecord& record = draft.EditTrial(id);
  const std::string reason = record.run().intent_reason();
  switch (record.run().intent()) {
    case TrialRecord::REQUEUE:
      Requeue(reason, draft.now(), record);
      return true;
    case TrialRecord::STOP_EARLY:
      draft.EndTrial(id, {v1::Trial::STOPPED, reason});
      return true;
    case TrialRecord::CANCEL:
      draft.EndTrial(id, {v1::Trial::CANCELLED, reason});
      return true;
    default:
      return false;
  }
}

void LoseAttempt(int64_t id, const std::string& how, Draft& draft) {
  if (CarryOutIntent(id, draft)) return;
  const v1::JobSpec& job = draft.study().config().job();
  TrialRecord& record = draft.EditTrial(id);
  record.set_lost_attempts(record.lost_attempts() + 1);
  if (record.lost_attempts() <=
      (job.has_retries() ? job.retries() : kDefaultRetries)) {
    Requeue("lost: " + how, draft.now(), record);
  } else {
    draft.EndTrial(
        id, {v1::Trial::FAILED,
             absl::StrCat("lost ", CountOf(record.lost_attempts(), "time"),
                          ", with no retry left: ", how),
             TrialRecord::MACHINE});
  }
}

void EndAttempt(int64_t id, const Exit& exit, Draft& draft) {
  Conclude(id, exit, draft);
  v1::Trial& trial = *draft.EditTrial(id).mutable_trial();
  NoteOutputs(exit, trial);
  // The result stands, and the files are still in the trial's folder.
  if (!exit.output_error().empty()) {
    absl::StrAppend(trial.mutable_reason(), trial.reason().empty() ? "" : "; ",
                    exit.output_error());
  }
}

}  // namespace kriger::tuner
