// The Tuner's call that writes a study out whole.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kriger/v1/admin.pb.h"
#include "os/disk_usage.h"
#include "os/files.h"
#include "tuner/archive_format.h"
#include "tuner/parking.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

// Of all logs together, so that the file can be imported.
constexpr int64_t kMaxExportedLogBytes = kMaxArchiveBytes / 4;
constexpr size_t kExportPieceBytes = size_t{1} << 20;
constexpr char kExportedMidway[] = "the study was exported while it ran";

// How long a log may be, for all to fit if only the longest are cut.
int64_t LongestLog(std::vector<int64_t> sizes) {
  std::ranges::sort(sizes);
  int64_t room = kMaxExportedLogBytes;
  for (int64_t left = std::ssize(sizes); const int64_t size : sizes) {
    if (size > room / left) return room / left;
    room -= size;
    --left;
  }
  return kMaxExportedLogBytes;
}

absl::StatusOr<internal::StudyArchive> ArchiveWithoutTrials(
    const LiveStudy& study, absl::Time now) {
  internal::StudyArchive archive;
  internal::StudyRecord& record = *archive.mutable_record() = study.record();
  if (study.has_command()) Park(kExportedMidway, now, record);
  archive.set_allocated_study(record.release_study());
  *archive.mutable_study()->mutable_config() = study.config();
  archive.set_searcher_state(study.searcher_state());
  ASSIGN_OR_RETURN(const auto configs,
                   study.store().LoadEarlierConfigs(
                       study.key(), archive.study().config_revision()));
  archive.mutable_earlier_configs()->Add(configs.begin(), configs.end());
  ASSIGN_OR_RETURN(*archive.mutable_warm_start(),
                   study.store().LoadWarmStart(study.key()));
  return archive;
}

absl::StatusOr<internal::ArchivedTrial> Archive(const LiveStudy& study,
                                                TrialRecord record) {
  internal::ArchivedTrial archived;
  archived.set_allocated_trial(record.release_trial());
  *archived.mutable_record() = std::move(record);
  ASSIGN_OR_RETURN(const auto reports, study.store().LoadReports(
                                           study.key(), archived.trial().id()));
  for (const store::StoredReport& stored : reports) {
    // It has been run again since its record was taken.
    if (stored.attempt > std::max(archived.trial().attempts_size(), 1)) break;
    const v1::Measurement& measurement = stored.report.measurement();
    internal::ArchivedReport& report = *archived.add_reports();
    report.set_attempt(stored.attempt);
    report.set_channel(stored.report.channel());
    if (measurement.has_step()) report.set_step(measurement.step());
    *report.mutable_metrics() = measurement.metrics();
  }
  return archived;
}

}  // namespace

absl::Status Tuner::ExportStudy(const v1::ExportStudyRequest& request,
                                const Stream<v1::ExportStudyResponse>& stream) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  const LiveStudy& study = *locked.study;
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(const auto archive, ArchiveWithoutTrials(study, now));
  std::vector<TrialRecord> records;
  for (const LiveTrial& trial : study.trials()) {
    Park(kExportedMidway, now, records.emplace_back(trial.record));
  }
  locked.lock.unlock();

  const StudyFiles files(home_, study.uid());
  std::vector<int64_t> log_sizes;
  for (int64_t id = 1; id <= std::ssize(records); ++id) {
    log_sizes.push_back(os::TreeSize(files.LogPath(id)));
  }
  const int64_t longest = LongestLog(log_sizes);

  v1::ExportStudyResponse piece;
  ASSIGN_OR_RETURN(std::string text, ArchiveHead(archive));
  const auto send = [&](size_t least) {
    size_t sent = 0;
    for (; text.size() - sent >= least; sent += piece.data().size()) {
      piece.set_data(text.substr(sent, kExportPieceBytes));
      if (!stream.write(piece)) return absl::CancelledError();
      piece.set_offset(piece.offset() + std::ssize(piece.data()));
      piece.clear_warnings();
    }
    text.erase(0, sent);
    return CheckNotInterrupted();
  };
  int64_t cut_logs = 0;
  for (int64_t id = 1; id <= std::ssize(records); ++id) {
    ASSIGN_OR_RETURN(auto trial, Archive(study, std::move(records[id - 1])));
    if (const int64_t size = log_sizes[id - 1]; size > 0) {
      ASSIGN_OR_RETURN(
          *trial.mutable_log(),
          os::ReadFile(files.LogPath(id), std::max<int64_t>(size - longest, 0),
                       longest));
      cut_logs += size > longest;
    }
    ASSIGN_OR_RETURN(const std::string item, ArchiveItem(trial));
    absl::StrAppend(&text, id > 1 ? "," : "", item);
    RETURN_IF_ERROR(send(kExportPieceBytes));
  }
  // A study that was deleted meanwhile has lost its reports.
  locked.lock.lock();
  RETURN_IF_ERROR(study.CheckExists());
  locked.lock.unlock();
  if (cut_logs > 0) {
    piece.add_warnings(absl::StrCat("of ", CountOf(cut_logs, "log"),
                                    ", only the last ", longest,
                                    " bytes are exported"));
  }
  text += kArchiveTail;
  return send(1);
}

}  // namespace kriger::tuner
