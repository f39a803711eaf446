#include "supervisor/fixtures.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/time/clock.h"
#include "base/status_macros.h"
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

}  // namespace

absl::Status Fixtures::Make() {
  for (const std::string& folder : launch_.folders()) {
    RETURN_IF_ERROR(MakeFolder(folder));
    folders_.insert(folder);
  }
  for (const internal::File& file : launch_.files()) {
    RETURN_IF_ERROR(MakeFolder(os::ParentPath(file.path())));
    RETURN_IF_ERROR(
        WriteFile(file, file.path(), os::Durability::kSurvivesKill));
    files_.push_back(file.path());
  }
  for (const internal::Binding& link : launch_.links()) {
    RETURN_IF_ERROR(MakeLink(link));
    links_.push_back(link.target());
  }
  return absl::OkStatus();
}

void Fixtures::Remove() {
  for (const std::string& link : links_) {
    const auto shared = shared_folders_.find(os::ParentPath(link));
    const bool is_needed = shared != shared_folders_.end() &&
                           flock(shared->second.get(), LOCK_EX | LOCK_NB) != 0;
    if (!is_needed && IsLink(link)) unlink(link.c_str());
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
  if (!IsPrivate(folder)) {
    ShareFolder(folder);
  } else if (IsLink(path)) {
    unlink(path.c_str());
  } else if (Inspect(path) && rmdir(path.c_str()) != 0) {
    RETURN_IF_ERROR(SetAside(path));
  }
  if (symlink(link.source().c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  const absl::Status error = os::ErrnoError("make the link", path);
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored) == link.source()
             ? absl::OkStatus()
             : error;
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
