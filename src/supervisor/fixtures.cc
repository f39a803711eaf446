#include "supervisor/fixtures.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/file_system.h"
#include "os/paths.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

// Of a millisecond each. Another trial holds the lock only to remove its links.
constexpr int kLockTries = 1000;

bool IsLink(const std::string& path) {
  const std::optional<struct stat> info = Inspect(path);
  return info && S_ISLNK(info->st_mode);
}

bool LinksTo(const std::string& path, const std::string& source) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored) == source;
}

absl::Status Link(const std::string& source, const std::string& path) {
  if (symlink(source.c_str(), path.c_str()) == 0) return absl::OkStatus();
  const absl::Status error = os::ErrnoError("make the link", path);
  return LinksTo(path, source) ? absl::OkStatus() : error;
}

absl::Status MakeWay(const std::string& path) {
  if (IsLink(path)) unlink(path.c_str());
  if (!Inspect(path) || rmdir(path.c_str()) == 0) return absl::OkStatus();
  return SetAside(path);
}

// Through a mount, say. Neither need exist yet.
bool IsSamePlace(const std::filesystem::path& a,
                 const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored) ||
         (a.filename() == b.filename() && a.has_relative_path() &&
          IsSamePlace(a.parent_path(), b.parent_path()));
}

}  // namespace

absl::Status Fixtures::Make() {
  for (const std::string& folder : launch_.folders()) {
    if (is_guest_ && Inspect(folder)) continue;
    RETURN_IF_ERROR(MakeFolder(folder));
    folders_.insert(folder);
  }
  for (const internal::File& file : launch_.files()) {
    if (is_guest_ && Inspect(file.path())) continue;
    RETURN_IF_ERROR(MakeFolder(os::ParentPath(file.path())));
    RETURN_IF_ERROR(
        WriteFile(file, file.path(), os::Durability::kSurvivesKill));
    files_.push_back(file.path());
  }
  for (const internal::Binding& link : launch_.links()) {
    if (is_guest_ && LinksTo(link.target(), link.source())) continue;
    RETURN_IF_ERROR(MakeLink(link));
    links_.push_back(link.target());
  }
  return launch_.is_in_image() ? LinkMounts() : absl::OkStatus();
}

void Fixtures::Remove() {
  if (is_guest_) return;
  for (const std::string& link : mount_links_) {
    if (IsLink(link)) unlink(link.c_str());
  }
  for (const std::string& link : links_) {
    if (!IsNeededByOthers(link) && IsLink(link)) unlink(link.c_str());
  }
  shared_folders_.clear();
  for (const std::string& file : files_) unlink(file.c_str());
  for (const std::string& folder : folders_) rmdir(folder.c_str());
}

absl::Status Fixtures::MakeFolder(const std::string& path) {
  for (std::string missing = path;
       !Inspect(missing) && folders_.insert(missing).second;) {
    missing = os::ParentPath(missing);
  }
  return os::MakeDirectories(path);
}

absl::Status Fixtures::MakeLink(const internal::Binding& link) {
  const std::string& path = link.target();
  const std::string folder = os::ParentPath(path);
  RETURN_IF_ERROR(MakeFolder(folder));
  if (IsPrivate(folder)) {
    RETURN_IF_ERROR(MakeWay(path));
  } else {
    ShareFolder(folder);
  }
  return Link(link.source(), path);
}

absl::Status Fixtures::LinkMounts() {
  // By target, so that a folder comes before those in it.
  std::map<std::string, std::string> sources;
  for (const internal::Binding& mount : launch_.mounts()) {
    sources[os::ResolvePath("/", mount.target())] =
        os::ResolvePath("/", mount.source());
  }
  for (const auto& [target, source] : sources) {
    if (const absl::Status made = LinkMount(source, target); !made.ok()) {
      return {made.code(), absl::StrCat("cannot provide ", ToUtf8(target), ": ",
                                        made.message())};
    }
  }
  return absl::OkStatus();
}

absl::Status Fixtures::LinkMount(const std::string& source,
                                 const std::string& target) {
  // Its folder may be another mount's link, which is removed before it.
  const std::string folder = os::RealPath(os::ParentPath(target));
  const std::string path =
      os::ResolvePath(folder, std::filesystem::path(target).filename());
  if (!LinksTo(path, source)) {
    // A lost attempt's link, which a relay has made relative, is replaced. One
    // with the source's name may be the source itself.
    const bool is_left_over = IsLink(path) &&
                              IsSamePlace(folder, launch_.trial_dir()) &&
                              !source.ends_with(path.substr(path.rfind('/')));
    if (!is_left_over && IsSamePlace(path, source)) return absl::OkStatus();
    RETURN_IF_ERROR(MakeFolder(folder));
    RETURN_IF_ERROR(MakeWay(path));
    RETURN_IF_ERROR(Link(source, path));
  }
  mount_links_.push_back(path);
  return absl::OkStatus();
}

// Where a lock may not reach the other hosts, there is no telling.
bool Fixtures::IsNeededByOthers(const std::string& link) const {
  const std::string folder = os::ParentPath(link);
  if (IsPrivate(folder)) return false;
  if (launch_.extends_environment() && !os::IsOnLocalDisk(folder)) return true;
  const auto shared = shared_folders_.find(folder);
  return shared != shared_folders_.end() &&
         flock(shared->second.get(), LOCK_EX | LOCK_NB) != 0;
}

bool Fixtures::IsPrivate(const std::string& folder) const {
  const auto is_in = [real = os::RealPath(folder)](const std::string& own) {
    return !own.empty() && os::IsWithin(real, os::RealPath(own));
  };
  return is_in(launch_.workspace().folder()) || is_in(launch_.trial_dir());
}

void Fixtures::ShareFolder(const std::string& folder) {
  if (shared_folders_.contains(folder)) return;
  absl::StatusOr<os::Descriptor> opened = os::Open(folder, O_RDONLY);
  for (int i = 0; opened.ok() && i < kLockTries; ++i) {
    if (flock(opened->get(), LOCK_SH | LOCK_NB) == 0) {
      shared_folders_[folder] = *std::move(opened);
      return;
    }
    if (errno != EWOULDBLOCK) return;
    absl::SleepFor(absl::Milliseconds(1));
  }
}

}  // namespace kriger::supervisor
