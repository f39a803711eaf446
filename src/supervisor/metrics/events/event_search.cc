#include "supervisor/metrics/events/event_search.h"

#include <dirent.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "os/files.h"
#include "os/paths.h"
#include "supervisor/file_trees.h"
#include "supervisor/metrics/events/writers.h"

namespace kriger::supervisor {
namespace {

// As a number of names that could be listed instead.
constexpr int64_t kCostOfAFolder = 10;
// Beyond this, a folder holds data.
constexpr int64_t kMaxNamesOfAQuietFolder = 1000;
constexpr size_t kMaxWords = 500;

// Lists up to `limit` names, and returns how many there were.
int64_t List(const std::string& folder, int64_t limit,
             std::vector<std::string>& files,
             std::vector<std::string>& folders) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()),
                                                    closedir);
  int64_t count = 0;
  for (; listing && count < limit; ++count) {
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    const absl::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    std::string path = absl::StrCat(folder == "/" ? "" : folder, "/", name);
    struct stat info;
    if (entry->d_type == DT_DIR ||
        (entry->d_type == DT_UNKNOWN && lstat(path.c_str(), &info) == 0 &&
         S_ISDIR(info.st_mode))) {
      folders.push_back(std::move(path));
    } else if (entry->d_type != DT_LNK && IsEventFile(path)) {
      files.push_back(std::move(path));
    }
  }
  return count;
}

bool HoldsOnlyTools(const std::string& folder) {
  const std::string name = os::BaseName(folder);
  return name.starts_with('.') || name == "__pycache__" ||
         name == "site-packages" || name == "node_modules";
}

bool HasChanged(const std::string& folder, absl::Time since) {
  const std::optional<struct stat> info = Inspect(folder);
  return info && absl::TimeFromTimespec(info->st_mtim) >= since;
}

}  // namespace

std::vector<std::string> FindAllEventFiles(const std::string& root) {
  std::vector<std::string> files;
  std::vector<std::string> folders = {root};
  while (!folders.empty()) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    List(folder, INT64_MAX, files, folders);
  }
  return files;
}

std::vector<std::string> FindSomeEventFiles(
    const std::vector<std::string>& roots, absl::Time since, int64_t budget) {
  std::vector<std::string> files;
  std::set<std::string> listed;
  // Each with whether it is promising.
  std::deque<std::pair<std::string, bool>> queue;
  for (const std::string& root : roots) queue.emplace_back(root, true);
  while (!queue.empty() && budget > 0) {
    const auto [folder, is_promising] = std::move(queue.front());
    queue.pop_front();
    if (!listed.insert(folder).second) continue;
    std::vector<std::string> folders;
    budget -=
        kCostOfAFolder +
        List(folder,
             is_promising ? budget : std::min(budget, kMaxNamesOfAQuietFolder),
             files, folders);
    for (std::string& inner : folders) {
      if (HoldsOnlyTools(inner)) continue;
      if ((budget -= kCostOfAFolder) <= 0) break;
      if (HasChanged(inner, since)) {
        queue.emplace_front(std::move(inner), true);
      } else {
        queue.emplace_back(std::move(inner), false);
      }
    }
  }
  return files;
}

std::vector<std::string> FoldersInArguments(const internal::Launch& launch) {
  const bool has_own =
      !launch.replicas().empty() && !launch.replicas(0).command().empty();
  std::set<std::string> words;
  for (const std::string& word :
       has_own ? launch.replicas(0).command() : launch.command()) {
    // It may be a path with spaces, --flag=PATH, or a shell's whole line.
    words.insert(word.substr(word.find('=') + 1));
    for (const absl::string_view part :
         absl::StrSplit(word, absl::ByAnyChar(" \t\n='\";"))) {
      if (words.size() < kMaxWords) words.emplace(part);
    }
  }
  std::vector<std::string> folders;
  for (const std::string& word : words) {
    const std::string path = os::ResolvePath(launch.working_dir(), word);
    if (!word.empty() && os::IsDirectory(path)) {
      folders.push_back(os::RealPath(path));
    }
  }
  return folders;
}

}  // namespace kriger::supervisor
