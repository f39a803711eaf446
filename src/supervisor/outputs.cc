#include "supervisor/outputs.h"

#include <algorithm>
#include <filesystem>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "supervisor/crew.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

// The output folder may hold the trials' folders, which must not be copied into
// one another.
bool IsTrialFolder(const std::string& path, const std::string& trial_dir) {
  const std::string name = std::filesystem::path(path).filename();
  return path == trial_dir ||
         (os::ParentPath(path) == os::ParentPath(trial_dir) &&
          std::ranges::all_of(name, absl::ascii_isdigit));
}

}  // namespace

absl::Status CollectOutputs(bool succeeded, absl::Time since,
                            Attempt& attempt) {
  const internal::Launch& launch = attempt.launch;
  const std::string from = RealPath(launch.output_dir());
  const std::string to = RealPath(launch.trial_dir());
  if (from == to) return absl::OkStatus();
  if (!os::Exists(from)) {
    attempt.log.Event(absl::StrCat("there is nothing to collect: ",
                                   launch.output_dir(), " does not exist"));
    return absl::OkStatus();
  }
  const Activity activity("collecting the outputs", attempt);
  const bool is_private = launch.has_workspace() &&
                          IsWithin(from, RealPath(launch.workspace().folder()));
  const auto skips = [&to](const std::string& path) {
    return path.ends_with("/__pycache__") || IsTrialFolder(path, to);
  };
  // What is older is an earlier attempt's copy, unless it is a whole folder.
  const auto protects = [since](const std::string& path) {
    const std::optional<struct stat> info = Inspect(path);
    return info && (S_ISDIR(info->st_mode) ||
                    absl::TimeFromTimespec(info->st_ctim) >= since);
  };
  const Transfer transfer{.mode = succeeded && is_private
                                      ? Transfer::Mode::kMove
                                      : Transfer::Mode::kCopy,
                          .skips = skips,
                          .protects = protects};
  return transfer.Run(from, to);
}

absl::Status Upload(Attempt& attempt) {
  const std::string uri = ToUtf8(attempt.launch.upload_uri());
  attempt.inbox.IgnoreOrders();
  const Activity activity("uploading the outputs", attempt);
  const internal::Exit exit = RunStep(attempt.launch.upload(), attempt);
  if (Succeeded(exit)) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("uploading to ", uri, " failed: ", exit.detail()));
}

}  // namespace kriger::supervisor
