#include "supervisor/relay/new_folders.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "os/files.h"
#include "os/paths.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

constexpr absl::string_view kEnd("\0", 1);

}  // namespace

std::set<std::string>& NewFolders::Known() {
  if (known_) return *known_;
  const std::string record = os::ReadFile(record_path_).value_or("");
  const std::set<std::string> paths =
      absl::StrSplit(record, kEnd, absl::SkipEmpty());
  return known_.emplace(paths);
}

absl::Status NewFolders::Update(
    const google::protobuf::RepeatedPtrField<std::string>& paths) {
  std::set<std::string> unfinished;
  for (const std::string& path : paths) {
    if (path.find('\0') == std::string::npos &&
        (Known().contains(path) || !Inspect(absl::StrCat(root_, "/", path)))) {
      unfinished.insert(path);
    }
  }
  if (unfinished == Known()) return absl::OkStatus();
  RETURN_IF_ERROR(os::ReplaceFile(record_path_, absl::StrJoin(unfinished, kEnd),
                                  os::Durability::kSurvivesKill));
  known_ = std::move(unfinished);
  return absl::OkStatus();
}

void NewFolders::RemoveUnfinished() {
  for (const std::string& path : Known()) {
    const std::string folder = absl::StrCat(os::RealPath(root_), "/", path);
    // So neither ".." nor a link leads out of the trial's folder.
    if (os::ResolvePath("/", folder) == folder &&
        os::RealPath(folder) == folder && os::IsDirectory(folder)) {
      ForceRemove(folder).IgnoreError();
    }
  }
}

}  // namespace kriger::supervisor
