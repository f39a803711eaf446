#include "tuner/launcher.h"

#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/launch.h"
#include "os/entropy.h"
#include "os/event_line.h"
#include "os/files.h"
#include "study/executors.h"
#include "tuner/hand_out.h"
#include "tuner/output_folders.h"
#include "tuner/study_ending.h"
#include "tuner/study_files.h"

namespace kriger::tuner {
namespace {

constexpr absl::string_view kNoRoom = "kriger/no-room";

int64_t LaunchesWanted(const LiveStudy& study) {
  if (study.state() != v1::Study::ACTIVE || !study.has_command() ||
      SuspectsScript(study)) {
    return 0;
  }
  return std::min<int64_t>(
      study.spec().max_parallel_trials() - std::ssize(study.launched()),
      std::ssize(study.queue()) +
          (study.MayMakeTrial() ? study.RemainingTrials() : 0));
}

// A failed preparation is tried again after a `resume`, or for a run with its
// own plan, after a `retry`.
std::string PreparationRound(const internal::StudyRecord& study,
                             const TrialRecord& record) {
  return absl::StrCat(
      study.study().uid(), " ", study.reactivations(), " ", study.plan_id(),
      " ", record.plan_id(), " ",
      record.plan_id().empty() ? 0 : record.forgotten_attempts());
}

absl::Status ReserveRoom(executor::Executor& executor,
                         const internal::Launch& launch) {
  const absl::Status room = executor.Reserve(launch);
  return absl::IsResourceExhausted(room) ? NoRoom(room.message()) : room;
}

}  // namespace

absl::Status NoRoom(absl::string_view reason) {
  absl::Status status = absl::ResourceExhaustedError(reason);
  // A full disk has the same code, but no event announces its end.
  status.SetPayload(kNoRoom, absl::Cord());
  return status;
}

bool IsWaitForRoom(const absl::Status& status) {
  return status.GetPayload(kNoRoom).has_value();
}

absl::Status Launcher::Load(Job& job) const {
  const StudyFiles files(home_, job.study.study().uid());
  ASSIGN_OR_RETURN(job.environment, files.LoadEnvironment());
  ASSIGN_OR_RETURN(job.plan, LoadPlan(files, job.study.plan_id()));
  return absl::OkStatus();
}

absl::StatusOr<Plan> Launcher::PlanOf(const Job& job,
                                      const TrialRecord& record) const {
  return WithRunPlan(job.plan, StudyFiles(home_, job.study.study().uid()),
                     record.plan_id());
}

absl::StatusOr<internal::Launch> Launcher::Describe(
    const Job& job, const TrialRecord& record) const {
  const std::string& uid = job.study.study().uid();
  const int64_t id = record.trial().id();
  ASSIGN_OR_RETURN(Plan plan, PlanOf(job, record));
  return job::MakeLaunch(
      job.config, record.trial(),
      {.environment = job.environment,
       .program_dir = program_dir_,
       .report_address = "unix:" + home_.socket(),
       .report_token = record.run().token(),
       .attempt_id = record.run().attempt_id(),
       .log_path = StudyFiles(home_, uid).LogPath(id),
       .study_uid = uid,
       .plan = std::move(plan.contents),
       .plan_folder = plan.folder,
       .cache_folder = home_.cache(),
       .preparation_round = PreparationRound(job.study, record),
       .upload_uri = TrialUploadUri(job.study, job.config, id)});
}

absl::StatusOr<internal::Launch> Launcher::Show(const Job& job,
                                                TrialRecord& record) const {
  v1::Trial& trial = *record.mutable_trial();
  trial.set_directory(TrialFolder(job.study, job.config, trial.id()));
  trial.clear_model_uri();
  trial.clear_output_uri();
  ASSIGN_OR_RETURN(const Plan plan, PlanOf(job, record));
  if (plan.contents.has_snapshot()) {
    trial.set_code_fingerprint(plan.contents.snapshot().digest());
    trial.set_source_commit(plan.contents.snapshot().commit());
  }
  ASSIGN_OR_RETURN(internal::Launch launch, Describe(job, record));
  trial.set_working_dir(launch.working_dir());
  *trial.mutable_command() = launch.command();
  return launch;
}

absl::Status Launcher::CheckDisks(const LiveStudy& study) const {
  for (const std::string& path :
       {home_.path(), study.record().study().directory()}) {
    if (os::IsDiskFull(path)) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the disk is full: no space is left in ", ToUtf8(path),
                       "; the study goes on once there is room"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string>> Launcher::Reserve(
    LiveStudy& study, int64_t reserved) const {
  auto lock = study.Lock();
  if (LaunchesWanted(study) <= reserved) return std::nullopt;
  RETURN_IF_ERROR(CheckDisks(study));
  Job job{study.config(), study.record()};
  lock.unlock();

  RETURN_IF_ERROR(Load(job));
  TrialRecord blank;
  blank.mutable_run()->set_attempt_id(os::RandomId());
  ASSIGN_OR_RETURN(const internal::Launch launch, Describe(job, blank));
  RETURN_IF_ERROR(ReserveRoom(executor_, launch));
  return blank.run().attempt_id();
}

absl::StatusOr<size_t> Launcher::Commit(
    LiveStudy& study, const std::vector<std::string>& attempt_ids) const {
  auto lock = study.Lock();
  const int64_t count =
      std::min(std::ssize(attempt_ids), LaunchesWanted(study));
  if (count <= 0) return 0;
  Job job{study.config(), study.record()};
  lock.unlock();

  RETURN_IF_ERROR(Load(job));
  const std::string fingerprint = FingerprintOf(job.plan, job.config.job());
  auto attempt_id = attempt_ids.begin();
  const auto start = [&](const Draft& draft, TrialRecord& record) {
    StartAttempt(job.config.job().executor().type(), draft.now(), record);
    record.mutable_run()->set_attempt_id(*attempt_id++);
    record.mutable_run()->set_is_waiting(!RunsLocally(job.config.job()));
    record.mutable_run()->set_token(
        absl::StrCat(kAttemptTokenPrefix, os::RandomId()));
    record.mutable_trial()->set_code_fingerprint(fingerprint);
    // Start meets the same error, and reports it.
    Show(job, record).IgnoreError();
  };
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   HandOut(study, {.count = static_cast<int>(count),
                                   .durability = Durability::kSurvivesPowerCut,
                                   .start = start}));
  return ids.size();
}

absl::Status Launcher::Start(const LiveStudy& study, int64_t id) const {
  RETURN_IF_ERROR(CheckDisks(study));
  Job job{study.config(), study.record()};
  RETURN_IF_ERROR(Load(job));
  ASSIGN_OR_RETURN(const internal::Launch launch,
                   Describe(job, study.trial(id).record));
  RETURN_IF_ERROR(ReserveRoom(executor_, launch));
  return executor_.Start(launch);
}

void Launcher::LogOutcome(const LiveStudy& study, int64_t id) const {
  const v1::Trial& trial = study.trial(id).record.trial();
  const std::string path = StudyFiles(home_, study.uid()).LogPath(id);
  const auto log = os::Open(path, O_WRONLY | O_APPEND);
  if (!log.ok()) return;
  const std::string& reason = trial.reason();
  os::WriteAll(
      log->get(),
      os::EventLine(absl::StrCat(
          "trial ", id, " is ", v1::Trial::State_Name(trial.state()),
          reason.empty() ? "" : ": ", reason.substr(0, reason.find('\n')))),
      path)
      .IgnoreError();
}

}  // namespace kriger::tuner
