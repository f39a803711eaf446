#include "worker/premises.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/entropy.h"
#include "os/environment.h"
#include "os/folder.h"
#include "os/paths.h"
#include "os/process_table.h"
#include "os/site.h"
#include "supervisor/file_trees.h"
#include "supervisor/program.h"

namespace kriger::worker {
namespace {

constexpr char kLockName[] = "worker.lock";

bool IsPlain(const std::string& path) {
  return std::ranges::all_of(path, [](char c) {
    return absl::ascii_isalnum(c) || std::strchr("/._-", c) != nullptr;
  });
}

// One of os/site.h's folders, within `root`.
std::string Within(const std::string& root, const char* folder) {
  return os::ResolvePath(root, folder + sizeof(os::kSiteRoot));
}

absl::Status Link(const std::string& target, const std::string& path) {
  if (os::RealPath(path) == os::RealPath(target)) return absl::OkStatus();
  unlink(path.c_str());
  if (symlink(target.c_str(), path.c_str()) != 0 && errno != EEXIST) {
    return os::ErrnoError("make the link", path);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Premises> Premises::Open(const std::string& path) {
  RETURN_IF_ERROR(os::MakeDirectories(path, 0700));
  Premises premises;
  premises.path_ = os::RealPath(path);
  RETURN_IF_ERROR(premises.Lock());
  RETURN_IF_ERROR(premises.Identify());
  RETURN_IF_ERROR(premises.FindSupervisor());
  RETURN_IF_ERROR(os::MakeDirectories(premises.work(), 0700));
  RETURN_IF_ERROR(os::MakeDirectories(Within(path, os::kSiteCache), 0700));
  RETURN_IF_ERROR(premises.PlainPath().status());
  return premises;
}

std::string Premises::attempts() const {
  return Within(path_, os::kSiteAttempts);
}

std::string Premises::work() const { return Within(path_, os::kSiteWork); }

absl::Status Premises::Lock() {
  const std::string file = absl::StrCat(path_, "/", kLockName);
  // A worker removes what it does not know from its subfolders.
  if (!os::Exists(file) && (os::Exists(work()) || os::Exists(attempts()))) {
    return absl::InvalidArgumentError(absl::StrCat(
        ToUtf8(path_),
        " has other uses: give the worker a folder of its own with --dir"));
  }
  ASSIGN_OR_RETURN(lock_, os::Open(file, O_RDWR | O_CREAT));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno != EWOULDBLOCK) return os::ErrnoError("lock", file);
  return absl::AlreadyExistsError(absl::StrCat(
      "another worker runs in ", ToUtf8(path_),
      ": give that one more --slots, or this one its own --name or --dir"));
}

absl::Status Premises::Identify() {
  const std::string file = path_ + "/worker.id";
  if (os::ReadFile(file).value_or("").empty()) {
    RETURN_IF_ERROR(
        os::ReplaceFile(file, os::RandomId(), os::Durability::kSurvivesKill));
  }
  ASSIGN_OR_RETURN(const std::string id, os::ReadFile(file, 0, 32));
  // The folder may have been copied, alone or with its whole machine.
  worker_id_ = absl::StrCat(ToUtf8(id), "-",
                            absl::Hex(std::hash<std::string>()(absl::StrCat(
                                os::BootId(), os::HostName(), path_))));
  return absl::OkStatus();
}

absl::Status Premises::FindSupervisor() {
  ASSIGN_OR_RETURN(const std::string program, os::ProgramPath());
  supervisor_ =
      absl::StrCat(os::ParentPath(program), "/", supervisor::kProgramName);
  if (access(supervisor_.c_str(), X_OK) == 0) return absl::OkStatus();
  supervisor_ = absl::StrCat(path_, "/", supervisor::kProgramName);
  return Link(program, supervisor_);
}

absl::StatusOr<std::string> Premises::PlainPath() const {
  if (IsPlain(path_)) return path_;
  const std::string folder = absl::StrCat("/tmp/kriger-workers-", geteuid());
  mkdir(folder.c_str(), 0700);
  const std::optional<struct stat> info = supervisor::Inspect(folder);
  if (!info || !S_ISDIR(info->st_mode) || info->st_uid != geteuid() ||
      (info->st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        ToUtf8(path_), " would need quoting, and ", folder,
        " cannot hold a link to it: choose a --dir of letters, digits and "
        "\"/._-\""));
  }
  std::string link =
      absl::StrCat(folder, "/", absl::Hex(std::hash<std::string>()(path_)));
  RETURN_IF_ERROR(Link(path_, link));
  return link;
}

}  // namespace kriger::worker
