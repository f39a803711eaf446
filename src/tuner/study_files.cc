#include "tuner/study_files.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "os/files.h"

namespace kriger::tuner {
namespace {

// As in /proc/PID/environ.
constexpr absl::string_view kSeparator("\0", 1);

}  // namespace

absl::Status StudyFiles::SaveEnvironment(
    const os::Environment& environment) const {
  RETURN_IF_ERROR(os::MakeDirectories(folder_, 0700));
  return os::ReplaceFile(
      folder_ + "/environment",
      absl::StrJoin(os::EnvironmentEntries(environment), kSeparator),
      os::Durability::kSurvivesPowerCut);
}

absl::StatusOr<os::Environment> StudyFiles::LoadEnvironment() const {
  const auto text = os::ReadFile(folder_ + "/environment");
  if (!text.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        text.status().message(), "; `kriger resume --refresh` makes it anew"));
  }
  const std::vector<std::string> entries = absl::StrSplit(*text, '\0');
  return os::ParseEnvironment(entries);
}

std::string StudyFiles::LogPath(int64_t trial_id) const {
  return absl::StrCat(folder_, "/logs/", trial_id, ".log");
}

absl::Status StudyFiles::Remove() const { return os::RemoveTree(folder_); }

}  // namespace kriger::tuner
