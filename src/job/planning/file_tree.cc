#include "job/planning/file_tree.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "job/digest.h"
#include "job/locations.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/paths.h"

namespace kriger::job {
namespace {

namespace fs = std::filesystem;
using Kind = TreeEntry::Kind;

// A link to a file up to this size is taken for code, and a larger one for
// data.
constexpr int64_t kMaxLinkedCodeBytes = int64_t{1} << 20;

bool Matches(absl::string_view pattern, const std::string& path) {
  pattern = absl::StripSuffix(pattern, "/");
  if (!absl::StrContains(pattern, '/')) {
    return fnmatch(std::string(pattern).c_str(),
                   fs::path(path).filename().c_str(), 0) == 0;
  }
  pattern = absl::StripPrefix(absl::StripPrefix(pattern, "./"), "/");
  return fnmatch(std::string(pattern).c_str(), path.c_str(), 0) == 0;
}

class Lister {
 public:
  Lister(const Submitter& submitter, const std::string& root,
         std::vector<std::string> exclude)
      : submitter_(submitter),
        root_(os::RealPath(root)),
        exclude_(std::move(exclude)) {
    exclude_.insert(exclude_.end(), {".git", ".hg", ".svn", "__pycache__",
                                     ".ipynb_checkpoints", ".kriger-work-*"});
    for (const std::string& folder : submitter.own_folders) {
      own_folders_.push_back(os::RealPath(folder));
    }
  }

  // `prefix` is empty, or a relative path that ends in a slash.
  absl::Status AddFolder(const std::string& prefix) {
    RETURN_IF_ERROR(submitter_.check_interrupt());
    const std::string folder = JoinLocation(root_, prefix);
    if (access(folder.c_str(), R_OK | X_OK) != 0) {
      return os::ErrnoError("list", folder);
    }
    std::vector<std::string> names = os::ListFolder(folder);
    std::ranges::sort(names);
    for (const std::string& name : names) RETURN_IF_ERROR(Add(prefix + name));
    return absl::OkStatus();
  }

  FileTree Take() { return std::move(tree_); }

 private:
  absl::Status Add(const std::string& path) {
    const std::string full = JoinLocation(root_, path);
    struct stat info;
    if (IsExcluded(path) || lstat(full.c_str(), &info) != 0) {
      return absl::OkStatus();
    }
    if (S_ISLNK(info.st_mode)) {
      AddLink(path, full);
    } else if (S_ISREG(info.st_mode)) {
      AddFile(path, info);
    } else if (S_ISDIR(info.st_mode) && !os::Exists(full + "/pyvenv.cfg") &&
               !os::Exists(full + "/conda-meta") &&
               std::ranges::count(own_folders_, full) == 0) {
      tree_.push_back({.path = path, .kind = Kind::kFolder});
      return AddFolder(path + "/");
    }
    return absl::OkStatus();
  }

  bool IsExcluded(const std::string& path) const {
    return std::ranges::any_of(exclude_, [&](const std::string& pattern) {
      return Matches(pattern, path);
    });
  }

  void AddFile(const std::string& path, const struct stat& info) {
    tree_.push_back({.path = path,
                     .size = info.st_size,
                     .is_executable = (info.st_mode & S_IXUSR) != 0});
  }

  void AddLink(const std::string& path, const std::string& full) {
    std::error_code error;
    const fs::path folder = fs::path(full).parent_path();
    std::string target = os::RealPath(folder / fs::read_symlink(full, error));
    struct stat info;
    if (os::IsWithin(target, root_)) {
      target = fs::path(target).lexically_relative(folder);
    } else if (stat(full.c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
               info.st_size <= kMaxLinkedCodeBytes) {
      return AddFile(path, info);
    }
    tree_.push_back({.path = path, .kind = Kind::kLink, .target = target});
  }

  const Submitter& submitter_;
  const std::string root_;
  std::vector<std::string> exclude_;
  std::vector<std::string> own_folders_;
  FileTree tree_;
};

}  // namespace

absl::StatusOr<FileTree> ListTree(const Submitter& submitter,
                                  const std::string& root,
                                  const std::vector<std::string>& exclude) {
  Lister lister(submitter, root, exclude);
  RETURN_IF_ERROR(lister.AddFolder(""));
  return lister.Take();
}

absl::Status CopyTree(const Submitter& submitter, const FileTree& tree,
                      const std::string& from, const std::string& to) {
  RETURN_IF_ERROR(os::MakeDirectories(to));
  for (const TreeEntry& entry : tree) {
    RETURN_IF_ERROR(submitter.check_interrupt());
    const std::string copy = to + "/" + entry.path;
    if (entry.kind == Kind::kFolder) {
      RETURN_IF_ERROR(os::MakeDirectories(copy));
    } else if (entry.kind == Kind::kFile) {
      RETURN_IF_ERROR(CopyFile(from + "/" + entry.path, copy));
    } else if (symlink(entry.target.c_str(), copy.c_str()) != 0) {
      return os::ErrnoError("make the link", copy);
    }
  }
  return absl::OkStatus();
}

absl::Status CopyFile(const std::string& from, const std::string& to) {
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(to)));
  std::error_code error;
  if (!fs::copy_file(from, to, fs::copy_options::overwrite_existing, error)) {
    errno = error.value();
    return os::ErrnoError("copy", from);
  }
  fs::last_write_time(to, fs::last_write_time(from, error), error);
  return absl::OkStatus();
}

absl::StatusOr<std::string> DigestTree(const FileTree& tree,
                                       const std::string& root) {
  Digest digest;
  for (const TreeEntry& entry : tree) {
    digest.Add(entry.path)
        .Add(entry.target)
        .Add(entry.is_executable ? "x" : "");
    if (entry.kind == Kind::kFile) {
      RETURN_IF_ERROR(digest.AddFile(root + "/" + entry.path));
    }
  }
  return digest.Finish();
}

absl::StatusOr<std::string> DigestFile(const std::string& path) {
  return DigestTree({{.path = LastPart(path)}}, os::ParentPath(path));
}

}  // namespace kriger::job
