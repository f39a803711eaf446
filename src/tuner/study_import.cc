// The Tuner's call that makes a study from an exported one.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "kriger/v1/admin.pb.h"
#include "os/entropy.h"
#include "os/files.h"
#include "os/log.h"
#include "study/names.h"
#include "tuner/archive_format.h"
#include "tuner/parking.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr char kImportedMidway[] = "the study was imported";

absl::Status CheckPiece(const v1::ImportStudyRequest& request) {
  const std::string& id = request.upload_id();
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-';
  };
  if (id.empty() || id.size() > 64 || !std::ranges::all_of(id, is_allowed)) {
    return absl::InvalidArgumentError(
        "upload_id must be up to 64 letters, digits and hyphens");
  }
  if (request.offset() < 0 ||
      request.offset() > kMaxArchiveBytes - std::ssize(request.data())) {
    return absl::InvalidArgumentError("an exported study may have up to 1 GiB");
  }
  return request.study_id().empty() ? absl::OkStatus()
                                    : CheckStudyName(request.study_id());
}

absl::Status WriteFrom(const std::string& path, int64_t offset,
                       const std::string& data) {
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(path), 0700));
  ASSIGN_OR_RETURN(const os::Descriptor file,
                   os::Open(path, O_WRONLY | O_CREAT));
  if (lseek(file.get(), 0, SEEK_END) < offset) {
    return absl::FailedPreconditionError(
        "the file's earlier pieces are gone, as after a restart of the server: "
        "import it again");
  }
  lseek(file.get(), offset, SEEK_SET);
  return os::WriteAll(file.get(), data, path);
}

// Keeps nothing that would give the study another's folders or files.
internal::StudyRecord AdoptStudy(internal::StudyArchive& archive) {
  internal::StudyRecord record = archive.record();
  v1::Study& study = *record.mutable_study() = archive.study();
  study.set_name(StudyName(study.config().name()));
  study.set_uid(os::RandomId());
  if (HasCommand(study.config())) Park(kImportedMidway, absl::Now(), record);
  study.clear_config();
  study.clear_best_trial();
  study.clear_pareto_trial_ids();
  study.clear_directory();
  study.clear_source_directory();
  record.clear_plan_id();
  record.clear_is_flat();
  record.clear_upload_uri();
  return record;
}

void AdoptTrial(internal::ArchivedTrial& archived, store::Change& change) {
  const int64_t id = archived.trial().id();
  TrialRecord& record = change.trials[id] = archived.record();
  *record.mutable_trial() = std::move(*archived.mutable_trial());
  record.mutable_trial()->set_name(TrialName(change.study->study().name(), id));
  Park(kImportedMidway, absl::Now(), record);
  if (record.has_run()) record.mutable_run()->clear_token();
  for (internal::ArchivedReport& report : *archived.mutable_reports()) {
    store::StoredReport& stored = change.reports.emplace_back();
    stored.trial_id = id;
    stored.attempt = report.attempt();
    stored.report.set_channel(report.channel());
    v1::Measurement& measurement = *stored.report.mutable_measurement();
    if (report.has_step()) measurement.set_step(report.step());
    measurement.mutable_metrics()->swap(*report.mutable_metrics());
  }
}

absl::StatusOr<internal::StudyArchive> ReadUpload(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, os::ReadFile(path));
  return ParseArchive(text);
}

}  // namespace

absl::StatusOr<v1::ImportStudyResponse> Tuner::ImportStudy(
    const v1::ImportStudyRequest& request) {
  RETURN_IF_ERROR(CheckPiece(request));
  const std::string receipt_id = "import-" + request.upload_id();
  const std::string path = home_.staging() + "/" + receipt_id;
  absl::Cleanup remove_upload = [&] { os::RemoveTree(path).IgnoreError(); };
  ASSIGN_OR_RETURN(StudyPtr study, FindCreated(receipt_id));
  if (study == nullptr) {
    RETURN_IF_ERROR(WriteFrom(path, request.offset(), request.data()));
  }
  v1::ImportStudyResponse response;
  if (!request.is_last()) {
    std::move(remove_upload).Cancel();
    return response;
  }

  if (study == nullptr) {
    ASSIGN_OR_RETURN(internal::StudyArchive archive, ReadUpload(path));
    v1::StudyConfig& config = *archive.mutable_study()->mutable_config();
    if (!request.study_id().empty()) config.set_name(request.study_id());
    RETURN_IF_ERROR(CheckStudyName(config.name()));
    store::Change change{.study = AdoptStudy(archive),
                         .config = config,
                         .earlier_configs = {archive.earlier_configs().begin(),
                                             archive.earlier_configs().end()},
                         .searcher_state = archive.searcher_state(),
                         .warm_start = archive.warm_start(),
                         .request_id = receipt_id};
    const StudyFiles files(home_, change.study->study().uid());
    absl::Cleanup remove_logs = [&] { files.Remove().IgnoreError(); };
    for (internal::ArchivedTrial& trial : *archive.mutable_trials()) {
      if (!trial.log().empty()) {
        RETURN_IF_ERROR(
            WriteFrom(files.LogPath(trial.trial().id()), 0, trial.log()));
      }
      AdoptTrial(trial, change);
    }
    const std::lock_guard naming(naming_mutex_);
    if (registry_->Contains(config.name())) {
      return absl::AlreadyExistsError(
          absl::StrCat("a study named ", config.name(),
                       " exists: give another with --name, or delete it"));
    }
    ASSIGN_OR_RETURN(study, registry_->Import(std::move(change)));
    std::move(remove_logs).Cancel();
    os::Log(StudyName(config.name()) + " is imported");
  }
  const auto lock = study->Lock();
  FollowUp(study);
  *response.mutable_study() = study->View();
  if (study->has_command()) {
    response.add_warnings(
        "the study's code, environment and trials' folders are not in the "
        "file; `kriger resume --refresh` runs its job with yours");
  }
  return response;
}

}  // namespace kriger::tuner
