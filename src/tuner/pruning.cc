// The Tuner's call that reclaims the disk of old trials.

#include <algorithm>
#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "job/launch.h"
#include "kriger/v1/admin.pb.h"
#include "os/disk_usage.h"
#include "os/entropy.h"
#include "os/files.h"
#include "os/folder.h"
#include "supervisor/file_trees.h"
#include "tuner/output_folders.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr int kDefaultKept = 3;
// A folder is renamed under the study's lock, lest a retry start in it, and
// deleted afterwards.
constexpr char kPrunedPrefix[] = ".kriger-pruned-";

// Without an objective, the latest successes count as the best.
std::set<int64_t> KeptTrials(const LiveStudy& study, size_t count) {
  const Objective& objective = study.objective();
  std::set<int64_t> kept;
  std::vector<const v1::Trial*> ranked;
  for (const LiveTrial& live : study.trials()) {
    const v1::Trial& trial = live.record.trial();
    if (trial.confirms() > 0) kept.insert(trial.confirms());
    if (objective.exists() ? objective.CanWin(trial)
                           : trial.state() == v1::Trial::SUCCEEDED) {
      ranked.push_back(&trial);
    }
  }
  std::ranges::sort(ranked, [&](const v1::Trial* a, const v1::Trial* b) {
    return objective.exists() ? objective.Beats(*a, *b) : a->id() > b->id();
  });
  ranked.resize(std::min(ranked.size(), count));
  for (const v1::Trial* trial : ranked) kept.insert(trial->id());
  for (const v1::Trial* trial : study.Leaders()) kept.insert(trial->id());
  return kept;
}

// A plain run's folder is the user's own, and so is left alone.
std::vector<std::string> PrunablePaths(const os::Home& home,
                                       const LiveStudy& study,
                                       const v1::Trial& trial, bool logs) {
  std::vector<std::string> paths;
  if (OwnsFolder(study.record(), trial) &&
      trial.directory() != study.record().study().directory()) {
    paths = {trial.directory(),
             job::WorkspaceFolder(study.uid(), trial.directory(), trial.id())};
  }
  if (logs) paths.push_back(StudyFiles(home, study.uid()).LogPath(trial.id()));
  std::erase_if(paths,
                [](const auto& path) { return !supervisor::Inspect(path); });
  return paths;
}

// Also what an earlier call has left, if the server died during it.
absl::Status DeletePruned(const std::string& parent) {
  for (const std::string& name : os::ListFolder(parent)) {
    if (!name.starts_with(kPrunedPrefix)) continue;
    RETURN_IF_ERROR(supervisor::ForceRemove(absl::StrCat(parent, "/", name)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::PruneTrialsResponse> Tuner::PruneTrials(
    const v1::PruneTrialsRequest& request) {
  const absl::Duration age = ToDuration(request.older_than());
  if (request.keep() < 0 || age < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("keep and older_than cannot be negative");
  }
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.parent()));
  LiveStudy& study = *locked.study;
  const std::set<int64_t> kept =
      KeptTrials(study, request.has_keep() ? request.keep() : kDefaultKept);
  std::set<std::string> parents = {
      study.record().study().directory(),
      os::ParentPath(StudyFiles(home_, study.uid()).LogPath(1))};
  v1::PruneTrialsResponse response;
  std::vector<std::string> doomed;
  const absl::Time latest_end = absl::Now() - age;
  for (const LiveTrial& live : study.trials()) {
    const v1::Trial& trial = live.record.trial();
    if (!HasEnded(trial) || kept.contains(trial.id()) ||
        ToTime(trial.end_time()) > latest_end) {
      continue;
    }
    const auto paths = PrunablePaths(home_, study, trial, request.logs());
    if (!paths.empty()) response.add_trial_ids(trial.id());
    for (const std::string& path : paths) {
      doomed.push_back(path);
      if (request.validate_only()) continue;
      doomed.back() = absl::StrCat(os::ParentPath(path), "/", kPrunedPrefix,
                                   os::RandomId());
      if (std::rename(path.c_str(), doomed.back().c_str()) != 0) {
        return os::ErrnoError("remove", path);
      }
      parents.insert(os::ParentPath(path));
    }
  }
  locked.lock.unlock();

  for (const std::string& path : doomed) {
    response.set_freed_bytes(response.freed_bytes() + os::TreeSize(path));
  }
  if (request.validate_only()) return response;
  for (const std::string& parent : parents)
    RETURN_IF_ERROR(DeletePruned(parent));
  return response;
}

}  // namespace kriger::tuner
