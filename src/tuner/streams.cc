// The Tuner's calls that follow a study or a log.

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "os/files.h"
#include "tuner/follower.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr size_t kMaxMessageBytes = size_t{1} << 20;
// Merges the changes of a study whose trials report or print all the time.
constexpr absl::Duration kLeastInterval = absl::Milliseconds(25);

std::vector<v1::WatchStudyResponse> ChangesSince(const LiveStudy& study,
                                                 int64_t version) {
  const v1::Study view = study.View();
  std::vector<v1::WatchStudyResponse> messages(1);
  size_t bytes = 0;
  for (const LiveTrial& trial : study.trials()) {
    if (trial.version <= version) continue;
    if (bytes > kMaxMessageBytes) {
      messages.back().set_more(true);
      messages.emplace_back();
      bytes = 0;
    }
    v1::Trial& added = *messages.back().add_trials();
    added = study.View(trial.record.trial().id());
    bytes += added.ByteSizeLong();
  }
  for (v1::WatchStudyResponse& message : messages)
    *message.mutable_study() = view;
  return messages;
}

int64_t FileSize(const std::string& path) {
  std::error_code missing;
  const auto size = std::filesystem::file_size(path, missing);
  return missing ? 0 : static_cast<int64_t>(size);
}

// Sends what the log has beyond `offset`, and moves that on.
absl::Status SendLog(const std::string& path, int64_t& offset,
                     const Stream<v1::StreamLogsResponse>& stream) {
  const int64_t size = FileSize(path);
  offset = std::min(offset, size);
  while (offset < size) {
    v1::StreamLogsResponse message;
    ASSIGN_OR_RETURN(*message.mutable_data(),
                     os::ReadFile(path, offset, kMaxMessageBytes));
    if (message.data().empty()) break;
    offset += std::ssize(message.data());
    message.set_next_offset(offset);
    if (!stream.write(message)) return absl::CancelledError();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Tuner::WatchStudy(const v1::WatchStudyRequest& request,
                               const Stream<v1::WatchStudyResponse>& stream) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  LiveStudy& study = *locked.study;
  Follower follower(study, stream.closed);
  int64_t sent_version = 0;
  while (!stream.closed.stop_requested()) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    RETURN_IF_ERROR(study.CheckExists());
    if (study.version() == sent_version) {
      follower.Sleep(locked.lock);
      continue;
    }
    const auto messages = ChangesSince(study, sent_version);
    sent_version = study.version();
    locked.lock.unlock();
    if (!std::ranges::all_of(messages, stream.write)) break;
    if (request.until_ended() && HasEnded(messages.back().study())) {
      return absl::OkStatus();
    }
    absl::SleepFor(kLeastInterval);
    locked.lock.lock();
  }
  return absl::CancelledError();
}

absl::Status Tuner::StreamLogs(const v1::StreamLogsRequest& request,
                               const Stream<v1::StreamLogsResponse>& stream) {
  ASSIGN_OR_RETURN(Locked locked, LockTrial(request.name()));
  LiveStudy& study = *locked.study;
  if (!study.has_command()) {
    return absl::FailedPreconditionError(
        "an ask/tell study has no logs: its clients run its trials");
  }
  const std::string path =
      StudyFiles(home_, study.uid()).LogPath(locked.trial_id);
  int64_t offset =
      request.offset() >= 0
          ? request.offset()
          : std::max<int64_t>(FileSize(path) + request.offset(), 0);
  Follower follower(study, stream.closed);
  while (!stream.closed.stop_requested()) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    RETURN_IF_ERROR(study.CheckExists());
    // These come before reading, so that no line is missed.
    const bool is_last = !request.follow() ||
                         HasEnded(locked.record().trial()) ||
                         HasEnded(study.record().study());
    const bool may_grow = !is_last && IsLaunched(locked.record());
    const int64_t version = study.version();
    locked.lock.unlock();
    if (may_grow) follower.WatchFile(path);
    RETURN_IF_ERROR(SendLog(path, offset, stream));
    if (is_last) return absl::OkStatus();
    absl::SleepFor(kLeastInterval);
    locked.lock.lock();
    if (study.version() == version) follower.Sleep(locked.lock);
  }
  return absl::CancelledError();
}

}  // namespace kriger::tuner
