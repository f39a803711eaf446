#include "tuner/output_folders.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/launch.h"
#include "job/locations.h"
#include "job/planning/storage.h"
#include "os/files.h"
#include "os/folder.h"

namespace kriger::tuner {
namespace {

using internal::StudyRecord;

// An empty file that says that a study has a place.
constexpr char kMark[] = ".kriger-study";

// `name` in `parent`, with a suffix if an earlier study's models are there.
std::string FreePlace(const std::string& parent, const std::string& name,
                      const std::function<bool(const std::string&)>& exists) {
  const std::string plain = job::JoinLocation(parent, name);
  std::string place = plain;
  for (int suffix = 2; exists(place); ++suffix) {
    place = absl::StrCat(plain, ".", suffix);
  }
  return place;
}

bool ExistsHere(const std::string& path) {
  struct stat info;
  return lstat(path.c_str(), &info) == 0;
}

bool IsFlatHere(const StudyRecord& study) {
  return study.is_flat() && study.upload_uri().empty();
}

std::string TrialPlace(const std::string& study_place, bool is_flat,
                       const v1::StudyConfig& config, int64_t trial_id) {
  const bool is_plain_run =
      is_flat && trial_id == 1 && config.hyperparameters().params().empty();
  return is_plain_run ? study_place
                      : job::JoinLocation(study_place, absl::StrCat(trial_id));
}

// `prefix` is empty, or a relative path that ends in a slash.
absl::Status RemoveOlder(const std::string& folder, const std::string& prefix,
                         const Neighbours& neighbours, absl::Time end) {
  for (const std::string& name :
       os::ListFolder(job::JoinLocation(folder, prefix))) {
    const std::string path = absl::StrCat(folder, "/", prefix, name);
    struct stat info;
    if (neighbours.Own(prefix + name) || lstat(path.c_str(), &info) != 0)
      continue;
    if (S_ISDIR(info.st_mode)) {
      RETURN_IF_ERROR(
          RemoveOlder(folder, prefix + name + "/", neighbours, end));
      rmdir(path.c_str());
    } else if (absl::TimeFromTimespec(info.st_ctim) <= end) {
      RETURN_IF_ERROR(os::RemoveTree(path));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OutputSite> OutputSite::Survey(const os::Home& home,
                                              job::Submitter submitter,
                                              const v1::JobSpec& job) {
  OutputSite site;
  for (const auto& [name, value] : job.env())
    submitter.environment[name] = value;
  site.home_trials_ = site.location_ = home.trials();
  if (!job.output_uri().empty()) {
    site.location_ = job::Locate(job.output_uri(), submitter.settings.uris());
    site.wants_flat_ = job.output_layout() == v1::JobSpec::FLAT;
  }
  if (!job::IsLocal(site.location_)) {
    auto names = job::ListRemote(submitter, site.location_);
    RETURN_IF_ERROR(job::About("the output", names.status()));
    site.remote_names_ = *std::move(names);
  }
  site.submitter_ = std::move(submitter);
  return site;
}

bool OutputSite::IsEmpty() const {
  return job::IsLocal(location_)
             ? !os::HasFiles(location_)
             : remote_names_.size() == remote_names_.count(kMark);
}

std::vector<std::string> OutputSite::Choose(const std::string& name,
                                            const IsTaken& is_taken,
                                            StudyRecord& record) const {
  const bool is_local = job::IsLocal(location_);
  // A plain run's private copy of the source goes beside its folder.
  const bool is_confined = is_local && os::Exists(location_) &&
                           access(os::ParentPath(location_).c_str(), W_OK) != 0;
  record.set_is_flat(wants_flat_ && IsEmpty() && !is_confined &&
                     !is_taken(location_));
  const auto exists = [&](const std::string& place) {
    return is_local ? ExistsHere(place)
                    : remote_names_.contains(job::LastPart(place)) ||
                          is_taken(place);
  };
  const std::string place =
      record.is_flat() ? location_ : FreePlace(location_, name, exists);
  record.set_upload_uri(is_local ? "" : place);
  record.mutable_study()->set_directory(
      is_local ? place : FreePlace(home_trials_, name, ExistsHere));
  if (!wants_flat_ || record.is_flat()) return {};
  return {ToUtf8(absl::StrCat(
      location_,
      is_confined ? " is in a folder that cannot be written to" : " is in use",
      ", so this study's trials write under ", place))};
}

absl::StatusOr<std::vector<std::string>> OutputSite::Claim(
    const std::string& name, const IsTaken& is_taken,
    StudyRecord& record) const {
  std::vector<std::string> warnings;
  while (true) {
    warnings = Choose(name, is_taken, record);
    const std::string& folder = record.study().directory();
    RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(folder)));
    if (mkdir(folder.c_str(), 0777) == 0) break;
    // Another home's server may share the output folder.
    if (errno == EEXIST && !IsFlatHere(record)) continue;
    if (errno == EEXIST && access((folder + "/.").c_str(), W_OK) == 0) break;
    return os::ErrnoError("make the folder", folder);
  }
  absl::Status status;
  if (!record.upload_uri().empty()) {
    status = job::TouchRemote(submitter_,
                              job::JoinLocation(record.upload_uri(), kMark));
  } else if (wants_flat_ && !record.is_flat()) {
    status = os::Open(job::JoinLocation(record.study().directory(), kMark),
                      O_WRONLY | O_CREAT, 0666)
                 .status();
  }
  if (status.ok()) return warnings;
  ReleaseOutput(record);
  return job::About("the output", status);
}

void ReleaseOutput(const StudyRecord& study) {
  if (!IsFlatHere(study))
    os::RemoveTree(study.study().directory()).IgnoreError();
}

std::string TrialFolder(const StudyRecord& study, const v1::StudyConfig& config,
                        int64_t trial_id) {
  return TrialPlace(study.study().directory(), IsFlatHere(study), config,
                    trial_id);
}

bool OwnsFolder(const StudyRecord& study, const v1::Trial& trial) {
  const std::string& folder = study.study().directory();
  return !folder.empty() &&
         (trial.directory() == folder ||
          trial.directory() ==
              job::JoinLocation(folder, absl::StrCat(trial.id())));
}

std::string TrialUploadUri(const StudyRecord& study,
                           const v1::StudyConfig& config, int64_t trial_id) {
  if (study.upload_uri().empty()) return "";
  return TrialPlace(study.upload_uri(), study.is_flat(), config, trial_id);
}

absl::Status LeaveFlatPlace(const os::Home& home, const std::string& name,
                            StudyRecord& study) {
  study.set_is_flat(false);
  if (!study.upload_uri().empty()) {
    study.set_upload_uri(job::JoinLocation(study.upload_uri(), name));
    return absl::OkStatus();
  }
  study.mutable_study()->set_directory(
      FreePlace(home.trials(), name, ExistsHere));
  return os::MakeDirectories(study.study().directory());
}

bool Neighbours::Own(const std::string& path) const {
  const std::string full = job::JoinLocation(folder_, path);
  int64_t id = 0;
  return (absl::SimpleAtoi(path, &id) && path == absl::StrCat(id) && id > 1 &&
          id <= trial_count_) ||
         job::LastPart(full).starts_with(".kriger-work-") ||
         study_folders_.contains(full) || os::Exists(full + "/" + kMark);
}

absl::Status RemoveOutputs(const StudyRecord& study,
                           const v1::StudyConfig& config, int64_t trial_count,
                           const std::set<std::string>& study_folders,
                           absl::Time plain_run_end) {
  const std::string& folder = study.study().directory();
  if (folder.empty()) return absl::OkStatus();
  if (!IsFlatHere(study)) return os::RemoveTree(folder);
  // The folder is the user's, and may by now hold more than these trials.
  for (int64_t id = 1; id <= trial_count; ++id) {
    const std::string trial = TrialFolder(study, config, id);
    RETURN_IF_ERROR(
        os::RemoveTree(job::WorkspaceFolder(study.study().uid(), trial, id)));
    RETURN_IF_ERROR(trial != folder
                        ? os::RemoveTree(trial)
                        : RemoveOlder(folder, "",
                                      {folder, trial_count, study_folders},
                                      plain_run_end));
  }
  return absl::OkStatus();
}

}  // namespace kriger::tuner
