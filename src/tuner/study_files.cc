#include "tuner/study_files.h"

#include <sys/stat.h>

#include <cerrno>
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

std::string FreeStudyFolder(const os::Home& home,
                            const v1::StudyConfig& config) {
  const std::string& output = config.job().output_uri();
  const std::string plain =
      os::ResolvePath(output.empty() ? home.trials() : output, config.name());
  std::string folder = plain;
  struct stat info;
  for (int suffix = 2; lstat(folder.c_str(), &info) == 0; ++suffix) {
    folder = absl::StrCat(plain, ".", suffix);
  }
  return folder;
}

absl::StatusOr<std::string> ClaimStudyFolder(const os::Home& home,
                                             const v1::StudyConfig& config) {
  while (true) {
    std::string folder = FreeStudyFolder(home, config);
    RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(folder)));
    if (mkdir(folder.c_str(), 0777) == 0) return folder;
    // Another home's server may share the output folder.
    if (errno != EEXIST) return os::ErrnoError("make the folder", folder);
  }
}

std::string TrialFolder(const std::string& study_folder, int64_t trial_id) {
  return absl::StrCat(study_folder, "/", trial_id);
}

}  // namespace kriger::tuner
