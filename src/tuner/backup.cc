// The Tuner's call that copies the home while it is in use.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <set>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/planning/file_tree.h"
#include "kriger/v1/admin.pb.h"
#include "os/disk_usage.h"
#include "os/entropy.h"
#include "os/files.h"
#include "os/log.h"
#include "os/paths.h"
#include "supervisor/file_trees.h"
#include "tuner/parking.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr char kBackedUpMidway[] = "the home was backed up while it ran";

absl::Status CheckBackupFolder(const os::Home& home,
                               const std::string& folder) {
  if (!folder.starts_with('/') || folder.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError("the backup needs an absolute path");
  }
  if (os::IsWithin(os::RealPath(folder), os::RealPath(home.studies()))) {
    return absl::InvalidArgumentError(
        "the backup cannot lie among the files that it copies");
  }
  if (supervisor::Inspect(folder)) {
    return absl::AlreadyExistsError(
        ToUtf8(folder + " exists: a backup is a new folder"));
  }
  return absl::OkStatus();
}

// Returns how many studies there are in all.
absl::StatusOr<int> ParkStudies(const os::Home& copy) {
  ASSIGN_OR_RETURN(const auto store, store::Store::Open(copy.database()));
  ASSIGN_OR_RETURN(const auto entries, store->ListStudies());
  const absl::Time now = absl::Now();
  for (const store::StudyEntry& entry : entries) {
    if (!entry.unfinished) continue;
    ASSIGN_OR_RETURN(store::StoredStudy stored, store->LoadStudy(entry.key));
    if (!HasCommand(stored.config)) continue;
    store::Change change{.study_key = entry.key, .study = stored.record};
    Park(kBackedUpMidway, now, *change.study);
    for (const TrialRecord& record : stored.trials) {
      if (!IsLaunched(record)) continue;
      Park(kBackedUpMidway, now, change.trials[record.trial().id()] = record);
    }
    RETURN_IF_ERROR(store->Commit(change, Durability::kSurvivesKill));
  }
  return static_cast<int>(entries.size());
}

// After the database, so that they hold all that it refers to.
absl::Status CopyHomeFiles(const os::Home& home, const os::Home& copy) {
  for (const auto file : {&os::Home::token_file, &os::Home::tokens_file,
                          &os::Home::settings_file}) {
    if (!os::Exists((home.*file)())) continue;
    RETURN_IF_ERROR(job::CopyFile((home.*file)(), (copy.*file)()));
  }
  if (!os::Exists(home.studies())) return absl::OkStatus();
  return supervisor::Transfer{.mode = supervisor::Transfer::Mode::kCopy}.Run(
      home.studies(), copy.studies());
}

}  // namespace

absl::StatusOr<v1::BackUpResponse> Tuner::BackUp(
    const v1::BackUpRequest& request) {
  const std::string folder = request.folder().starts_with('/')
                                 ? os::ResolvePath("/", request.folder())
                                 : request.folder();
  RETURN_IF_ERROR(CheckBackupFolder(home_, folder));
  // It gets its name once it is whole.
  const os::Home copy(
      absl::StrCat(folder, ".partial-", os::RandomId().substr(0, 8)));
  absl::Cleanup remove = [&] {
    supervisor::ForceRemove(copy.path()).IgnoreError();
  };
  RETURN_IF_ERROR(copy.Create());
  RETURN_IF_ERROR(store_->CopyTo(copy.database()));
  v1::BackUpResponse response;
  ASSIGN_OR_RETURN(const int studies, ParkStudies(copy));
  response.set_studies(studies);
  RETURN_IF_ERROR(CopyHomeFiles(home_, copy));
  response.set_size_bytes(os::TreeSize(copy.path()));
  ASSIGN_OR_RETURN(const os::Descriptor top, os::Open(copy.path(), O_RDONLY));
  if (syncfs(top.get()) != 0 ||
      rename(copy.path().c_str(), folder.c_str()) != 0 ||
      syncfs(top.get()) != 0) {
    return os::ErrnoError("write", folder);
  }
  std::move(remove).Cancel();
  os::Log("the home is backed up in " + ToUtf8(folder));
  return response;
}

}  // namespace kriger::tuner
