#include "supervisor/workspace.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <unordered_set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

constexpr absl::string_view kEnd("\0", 1);

std::string RecordPath(const internal::Workspace& workspace) {
  return workspace.folder() + ".copied";
}

// Changes with any write to the file, and when another takes its place.
std::string Stamp(const std::string& relative, const struct stat& info) {
  if (S_ISDIR(info.st_mode)) return relative;
  return absl::StrCat(info.st_ino, " ", info.st_mtim.tv_sec, ".",
                      info.st_mtim.tv_nsec, " ", info.st_ctim.tv_sec, ".",
                      info.st_ctim.tv_nsec, relative);
}

// Where times are whole seconds, a write may leave a fresh file's as they are.
bool StampWouldShowAWrite(const struct stat& info) {
  return S_ISDIR(info.st_mode) || info.st_ctim.tv_nsec != 0 ||
         info.st_mtim.tv_sec + 2 < info.st_ctim.tv_sec;
}

// Removes from a workspace all that is not the trial's own work.
class Pruner {
 public:
  explicit Pruner(const internal::Workspace& workspace)
      : folder_(workspace.folder()), snapshot_(workspace.snapshot()) {
    const std::string record = os::ReadFile(RecordPath(workspace)).value_or("");
    const std::vector<std::string> entries =
        absl::StrSplit(record, kEnd, absl::SkipEmpty());
    if (entries.empty()) return;
    has_record_ = true;
    snapshot_ = entries[0];
    stamps_.insert(entries.begin() + 1, entries.end());
  }

  // `relative` is empty or starts with a slash.
  absl::Status Prune(const std::string& relative) const {
    const std::string path = folder_ + relative;
    const std::optional<struct stat> info = Inspect(path);
    if (!info) return os::ErrnoError("read", path);
    if (!S_ISDIR(info->st_mode)) {
      if (!IsTrials(relative, *info)) unlink(path.c_str());
      return absl::OkStatus();
    }
    if (relative.ends_with("/__pycache__")) return ForceRemove(path);
    if ((info->st_mode & S_IRWXU) != S_IRWXU) {
      chmod(path.c_str(), info->st_mode | S_IRWXU);
    }
    ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(path));
    for (const std::string& name : names) {
      RETURN_IF_ERROR(Prune(absl::StrCat(relative, "/", name)));
    }
    // An empty folder that the trial made stays.
    if (relative.empty() || stamps_.contains(relative) || !names.empty()) {
      rmdir(path.c_str());
    }
    return absl::OkStatus();
  }

  bool has_record() const { return has_record_; }

  bool IsTrials(const std::string& relative, const struct stat& info) const {
    if (S_ISDIR(info.st_mode)) return !stamps_.contains(relative);
    if (!S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode)) return false;
    // The size is no part of it, since a power cut may have emptied the copy.
    return !stamps_.contains(Stamp(relative, info)) &&
           !HaveSameContents(folder_ + relative, snapshot_ + relative);
  }

 private:
  const std::string folder_;
  std::string snapshot_;
  bool has_record_ = false;
  std::unordered_set<std::string> stamps_;
};

// Makes the workspace's folder whole or not at all.
absl::Status CopySnapshot(const internal::Launch& launch,
                          const std::string& draft) {
  const internal::Workspace& workspace = launch.workspace();
  const std::string snapshot = os::ResolvePath("/", workspace.snapshot());
  std::string record = absl::StrCat(snapshot, kEnd);
  const auto is_linked = [&](const std::string& source) {
    return std::ranges::count(
               launch.links(),
               workspace.folder() + source.substr(snapshot.size()),
               &internal::Binding::target) > 0;
  };
  const auto note = [&](const std::string& copy) {
    const std::optional<struct stat> info = Inspect(copy);
    if (info && StampWouldShowAWrite(*info)) {
      absl::StrAppend(&record, Stamp(copy.substr(draft.size()), *info), kEnd);
    }
  };
  const Transfer copy{
      .mode = Transfer::Mode::kCopy, .skips = is_linked, .on_copy = note};
  RETURN_IF_ERROR(copy.Run(snapshot, draft));
  RETURN_IF_ERROR(os::ReplaceFile(RecordPath(workspace), record,
                                  os::Durability::kSurvivesPowerCut));
  if (std::rename(draft.c_str(), workspace.folder().c_str()) != 0) {
    return os::ErrnoError("make", workspace.folder());
  }
  return absl::OkStatus();
}

absl::Status MoveFolder(const std::string& from, const std::string& to,
                        const Transfer::Test& protects) {
  if (!Inspect(from)) return absl::OkStatus();
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(to)));
  // This needs no room on the disk.
  if (std::rename(from.c_str(), to.c_str()) == 0) return absl::OkStatus();
  const Transfer move{.mode = Transfer::Mode::kMove, .protects = protects};
  RETURN_IF_ERROR(move.Run(from, to));
  if (rmdir(from.c_str()) != 0) return os::ErrnoError("remove", from);
  return absl::OkStatus();
}

}  // namespace

absl::Status OpenWorkspace(const internal::Launch& launch) {
  const internal::Workspace& workspace = launch.workspace();
  RETURN_IF_ERROR(CloseWorkspace(workspace));
  const std::string draft = workspace.folder() + ".part";
  RETURN_IF_ERROR(ForceRemove(draft));
  if (absl::Status copied = CopySnapshot(launch, draft); !copied.ok()) {
    ForceRemove(draft).IgnoreError();
    return copied;
  }
  return MoveFolder(workspace.kept_folder(), workspace.folder(), nullptr);
}

absl::Status CloseWorkspace(const internal::Workspace& workspace) {
  if (Inspect(workspace.folder())) {
    RETURN_IF_ERROR(Pruner(workspace).Prune(""));
    // The trial may also have written to the kept folder itself.
    RETURN_IF_ERROR(MoveFolder(workspace.folder(), workspace.kept_folder(),
                               [](const std::string&) { return true; }));
  }
  return os::RemoveTree(RecordPath(workspace));
}

std::function<bool(const std::string&, const struct stat&)> TestForTrialsWork(
    const internal::Workspace& workspace) {
  Pruner pruner(workspace);
  if (!pruner.has_record()) return nullptr;
  return [pruner = std::move(pruner)](const std::string& path,
                                      const struct stat& info) {
    return pruner.IsTrials("/" + path, info);
  };
}

}  // namespace kriger::supervisor
