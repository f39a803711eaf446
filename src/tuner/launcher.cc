#include "tuner/launcher.h"

#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/fingerprint.h"
#include "job/launch.h"
#include "os/entropy.h"
#include "os/files.h"
#include "tuner/hand_out.h"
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
      std::ssize(study.ids(v1::Trial::QUEUED)) +
          (study.MayMakeTrial() ? study.RemainingTrials() : 0));
}

// All attempts of a trial share a log, where this line parts them.
void MarkAttemptInLog(const std::string& path, int attempt) {
  if (const auto log = os::Open(path, O_WRONLY | O_APPEND); log.ok()) {
    os::WriteAll(log->get(), absl::StrCat("\n[kriger] attempt ", attempt, "\n"),
                 path)
        .IgnoreError();
  }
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

internal::Launch Launcher::Describe(const v1::StudyConfig& config,
                                    const std::string& study_uid,
                                    const TrialRecord& record,
                                    os::Environment environment) const {
  return job::MakeLaunch(
      config, record.trial(),
      {.environment = std::move(environment),
       .program_dir = program_dir_,
       .report_address = "unix:" + home_.socket(),
       .report_token = record.run().token(),
       .attempt_id = record.run().attempt_id(),
       .log_path = StudyFiles(home_, study_uid).LogPath(record.trial().id())});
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
  const v1::StudyConfig config = study.config();
  lock.unlock();

  ASSIGN_OR_RETURN(os::Environment environment,
                   StudyFiles(home_, study.uid()).LoadEnvironment());
  TrialRecord blank;
  blank.mutable_run()->set_attempt_id(os::RandomId());
  RETURN_IF_ERROR(ReserveRoom(
      executor_, Describe(config, study.uid(), blank, std::move(environment))));
  return blank.run().attempt_id();
}

absl::StatusOr<size_t> Launcher::Commit(
    LiveStudy& study, const std::vector<std::string>& attempt_ids) const {
  auto lock = study.Lock();
  const int64_t count =
      std::min(std::ssize(attempt_ids), LaunchesWanted(study));
  if (count <= 0) return 0;
  const v1::StudyConfig config = study.config();
  lock.unlock();

  ASSIGN_OR_RETURN(const os::Environment environment,
                   StudyFiles(home_, study.uid()).LoadEnvironment());
  const std::string fingerprint = job::CodeFingerprint(config.job());
  auto attempt_id = attempt_ids.begin();
  const auto start = [&](const Draft& draft, TrialRecord& record) {
    StartAttempt(config.job().executor().type(), draft.now(), record);
    record.mutable_run()->set_attempt_id(*attempt_id++);
    record.mutable_run()->set_token(
        absl::StrCat(kAttemptTokenPrefix, os::RandomId()));
    v1::Trial& trial = *record.mutable_trial();
    trial.set_directory(
        TrialFolder(study.record().study().directory(), trial.id()));
    trial.set_working_dir(config.job().working_dir());
    trial.set_code_fingerprint(fingerprint);
    *trial.mutable_command() =
        Describe(config, study.uid(), record, environment).command();
  };
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   HandOut(study, {.count = static_cast<int>(count),
                                   .durability = Durability::kSurvivesPowerCut,
                                   .start = start}));
  return ids.size();
}

absl::Status Launcher::Start(const LiveStudy& study, int64_t id) const {
  RETURN_IF_ERROR(CheckDisks(study));
  ASSIGN_OR_RETURN(os::Environment environment,
                   StudyFiles(home_, study.uid()).LoadEnvironment());
  const TrialRecord& record = study.trial(id).record;
  const internal::Launch launch =
      Describe(study.config(), study.uid(), record, std::move(environment));
  RETURN_IF_ERROR(ReserveRoom(executor_, launch));
  if (const int attempt = record.trial().attempts_size(); attempt > 1) {
    MarkAttemptInLog(launch.log_path(), attempt);
  }
  return executor_.Start(launch);
}

}  // namespace kriger::tuner
