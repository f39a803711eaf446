#include "supervisor/mounts.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/folder.h"
#include "os/paths.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

using Words = std::vector<std::string>;
// Sources by target, so that a folder comes before those in it.
using Mounts = std::map<std::string, std::string>;

constexpr absl::Duration kTrialRunLimit = absl::Minutes(1);

void Add(const Words& more, Words& words) {
  words.insert(words.end(), more.begin(), more.end());
}

// The folders in which a mount point is missing and must not or cannot be made.
std::set<std::string> FoldersToRebuild(const Mounts& mounts) {
  std::set<std::string> folders;
  for (const auto& mount : mounts) {
    const std::string& target = mount.first;
    const auto holds_target = [&target](const auto& other) {
      return other.first != target && os::IsWithin(target, other.first);
    };
    if (os::Exists(target) || std::ranges::any_of(mounts, holds_target)) {
      continue;
    }
    std::string folder = target;
    while (!os::Exists(folder)) folder = os::ParentPath(folder);
    // In a rebuilt folder, the user's new files would be lost.
    if (folder == "/" || access(folder.c_str(), W_OK) != 0) {
      folders.insert(folder);
    }
  }
  return folders;
}

// Makes a folder in memory that has all the entries of the real one.
void Rebuild(const std::string& folder, Words& words) {
  if (folder != "/") Add({"--tmpfs", folder}, words);
  for (const std::string& name : os::ListFolder(folder)) {
    const std::string path = os::ResolvePath(folder, name);
    std::error_code no_link;
    const std::string text = std::filesystem::read_symlink(path, no_link);
    if (!no_link) {
      Add({"--symlink", text, path}, words);
    } else if (os::Exists(path)) {
      Add({"--dev-bind-try", path, path}, words);
    }
  }
}

Words MountOptions(const Mounts& mounts) {
  const std::set<std::string> rebuilt = FoldersToRebuild(mounts);
  Words words;
  if (!rebuilt.contains("/")) Add({"--dev-bind", "/", "/"}, words);
  for (const std::string& folder : rebuilt) Rebuild(folder, words);
  for (const auto& [target, source] : mounts) {
    Add({"--dev-bind", source, target}, words);
  }
  return words;
}

Mounts MountsOf(const internal::Launch& launch) {
  Mounts mounts;
  for (const internal::Binding& mount : launch.mounts()) {
    // In an image, the target is a link by now.
    const std::string target =
        launch.is_in_image() ? mount.target() : os::RealPath(mount.target());
    mounts[target] = os::ResolvePath("/", mount.source());
  }
  return mounts;
}

// Whether the program may be one that only the mounts show.
bool MayRunFromMount(const os::Command& command, const Mounts& mounts) {
  const auto path = command.environment.find("PATH");
  return std::ranges::any_of(mounts, [&](const auto& mount) {
    return os::IsWithin(command.arguments[0], mount.first) ||
           (path != command.environment.end() &&
            absl::StrContains(path->second, mount.first));
  });
}

}  // namespace

std::string MountedPath(const internal::Launch& launch,
                        const std::string& path) {
  std::string inside = path;
  size_t closest = 0;
  for (const auto& [target, source] : MountsOf(launch)) {
    if (!os::IsWithin(path, source) || source.size() <= closest) continue;
    closest = source.size();
    inside = target + path.substr(source.size());
  }
  return inside;
}

absl::StatusOr<os::Command> WithMounts(const internal::Launch& launch,
                                       const os::Command& command) {
  const Mounts mounts = MountsOf(launch);
  // The faults that bubblewrap would report as an ordinary exit.
  if (command.arguments.empty() || !MayRunFromMount(command, mounts)) {
    RETURN_IF_ERROR(os::CheckRunnable(command));
  }
  const auto refuse = [&](absl::string_view cause) {
    return absl::FailedPreconditionError(ToUtf8(absl::StrCat(
        "cannot provide ", launch.mounts(0).target(), ": ", cause)));
  };
  const std::optional<std::string> bwrap =
      os::FindProgram("bwrap", command.environment, command.working_dir);
  if (!bwrap) return refuse("bwrap is not on PATH; install bubblewrap");

  os::Command wrapped{{*bwrap}, command.environment};
  Add(MountOptions(mounts), wrapped.arguments);
  Add({"--chdir", MountedPath(launch, command.working_dir), "--"},
      wrapped.arguments);
  os::Command trial_run = wrapped;
  Add({"/bin/sh", "-c", ":"}, trial_run.arguments);
  if (const auto ran = os::RunForOutput(trial_run, kTrialRunLimit); !ran.ok()) {
    return refuse(ran.status().message());
  }
  Add(command.arguments, wrapped.arguments);
  return wrapped;
}

}  // namespace kriger::supervisor
