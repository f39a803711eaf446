#include "supervisor/outputs.h"

#include <algorithm>
#include <filesystem>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "os/folder.h"
#include "os/paths.h"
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

OutputCollector::OutputCollector(Attempt& attempt)
    : attempt_(attempt),
      trial_dir_(os::RealPath(attempt.launch.trial_dir())),
      start_(FileTimeNow()) {
  NoteCopies(attempt.launch.output_dir(), trial_dir_);
}

void OutputCollector::NoteCopies(const std::string& from,
                                 const std::string& to) {
  for (const std::string& name : os::ListFolder(to)) {
    const std::string source = os::ResolvePath(from, name);
    const std::string copy = os::ResolvePath(to, name);
    const std::optional<struct stat> old = Inspect(source);
    const std::optional<struct stat> info = Inspect(copy);
    if (!old || !info) continue;
    if (S_ISDIR(info->st_mode)) {
      NoteCopies(source, copy);
    } else if (S_ISLNK(info->st_mode)
                   ? HaveSameContents(source, copy)
                   : old->st_size == info->st_size &&
                         absl::TimeFromTimespec(old->st_mtim) ==
                             absl::TimeFromTimespec(info->st_mtim)) {
      copies_[copy] = absl::TimeFromTimespec(info->st_ctim);
    }
  }
}

absl::Status OutputCollector::Collect(bool succeeded) const {
  const internal::Launch& launch = attempt_.launch;
  const std::string from = os::RealPath(launch.output_dir());
  if (from == trial_dir_) return absl::OkStatus();
  if (from == "/") {
    return absl::FailedPreconditionError(
        "job.outputDir is the root folder, which is not collected");
  }
  if (!os::Exists(from)) {
    attempt_.log.Event(absl::StrCat("there is nothing to collect: ",
                                    launch.output_dir(), " does not exist"));
    return absl::OkStatus();
  }
  const Activity activity("collecting the outputs", attempt_);
  const bool is_private =
      launch.has_workspace() &&
      os::IsWithin(from, os::RealPath(launch.workspace().folder()));
  const auto skips = [&](const std::string& path) {
    // In a shared folder, older files are other trials'. After a lost attempt
    // they may be this one's.
    const std::optional<struct stat> info = Inspect(path);
    if (!is_private && launch.attempt_number() <= 1 && info &&
        !S_ISDIR(info->st_mode) &&
        absl::TimeFromTimespec(info->st_ctim) < start_) {
      return true;
    }
    return path.ends_with("/__pycache__") || IsTrialFolder(path, trial_dir_);
  };
  const auto protects = [this](const std::string& path) {
    const auto copy = copies_.find(path);
    const std::optional<struct stat> info = Inspect(path);
    return copy == copies_.end() || !info ||
           copy->second != absl::TimeFromTimespec(info->st_ctim);
  };
  const Transfer transfer{.mode = succeeded && is_private
                                      ? Transfer::Mode::kMove
                                      : Transfer::Mode::kCopy,
                          .skips = skips,
                          .protects = protects};
  return transfer.Run(from, trial_dir_);
}

absl::Status Upload(Attempt& attempt) {
  const std::string uri = ToUtf8(attempt.launch.upload_uri());
  attempt.inbox.IgnoreOrders();
  const Activity activity("uploading the outputs", attempt);
  // Without its lease, it might overwrite what a later attempt has uploaded.
  const std::optional<internal::Exit> lapse = attempt.inbox.Interruption();
  const internal::Exit exit =
      lapse ? *lapse : RunStep(attempt.launch.upload(), attempt);
  if (Succeeded(exit)) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("uploading to ", uri, " failed: ", exit.detail()));
}

}  // namespace kriger::supervisor
