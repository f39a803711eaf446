#include "server/home_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ctime>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/entropy.h"
#include "os/environment.h"
#include "os/log.h"
#include "store/database.h"

namespace kriger::server {
namespace {

// Writes over the old text, whose block serves even on a full disk.
absl::Status Overwrite(int fd, const std::string& text,
                       const std::string& path) {
  RETURN_IF_ERROR(os::WriteAll(fd, text, path));
  return ftruncate(fd, std::ssize(text)) == 0 ? absl::OkStatus()
                                              : os::ErrnoError("write", path);
}

std::string Describe(const os::HomeOwner& owner) {
  return absl::StrCat("process ", owner.process.pid, " on ", owner.host);
}

absl::Status AlreadyRunning(const os::Home& home, absl::string_view holder) {
  return absl::AlreadyExistsError(ToUtf8(absl::StrCat(
      "a server is already running for ", home.path(), " (", holder, ")")));
}

// Makes `folder` with the one file `name`, unless it has a file already.
bool MakeOwnerFolder(const std::string& folder, const std::string& name) {
  const std::string draft = absl::StrCat(folder, ".", os::RandomId());
  const absl::Cleanup remove_draft = [&draft] {
    const int cause = errno;
    os::RemoveTree(draft).IgnoreError();
    errno = cause;
  };
  return os::MakeDirectories(draft, 0700).ok() &&
         os::Open(draft + "/" + name, O_WRONLY | O_CREAT).ok() &&
         rename(draft.c_str(), folder.c_str()) == 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HomeLock>> HomeLock::Acquire(
    const os::Home& home) {
  std::unique_ptr<HomeLock> lock(new HomeLock(home));
  const bool is_shared = lock->self_.has_pulse;
  if (!is_shared) RETURN_IF_ERROR(lock->LockFile());
  const absl::StatusOr<std::string> former = lock->BecomeOwner();
  // A server must start on a full disk, if only to delete something.
  if (is_shared || !absl::IsResourceExhausted(former.status())) {
    RETURN_IF_ERROR(former.status());
  }
  RETURN_IF_ERROR(lock->Begin(former.value_or("")));
  return lock;
}

absl::Status HomeLock::LockFile() {
  const std::string path = home_.lock_file();
  ASSIGN_OR_RETURN(file_, os::Open(path, O_RDWR | O_CREAT));
  struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(file_.get(), F_SETLK, &whole_file) != 0) {
    if (errno != EAGAIN && errno != EACCES) return os::ErrnoError("lock", path);
    return AlreadyRunning(home_, absl::StripAsciiWhitespace(
                                     os::ReadFile(path, 0, 300).value_or("")));
  }
  return Overwrite(file_.get(), Describe(self_) + "\n", path);
}

absl::StatusOr<std::string> HomeLock::BecomeOwner() {
  // A cache may go on showing a name that another machine has changed.
  const absl::Duration deadline = os::Uptime() + os::kLongestSilence;
  while (true) {
    ASSIGN_OR_RETURN(const std::string name, os::ReadOwnerName(home_));
    if (name == self_.Name()) return "";
    if (const auto owner = os::HomeOwner::FromName(name)) {
      if (owner->IsNear() && os::IsRunning(owner->process) &&
          (owner->has_pulse || self_.has_pulse)) {
        return AlreadyRunning(home_, Describe(*owner));
      }
      if (!owner->IsNear() && os::MayBeRunning(home_, *owner)) {
        return os::DistantOwnerError(home_, *owner);
      }
    }
    last_beat_ = absl::ToInt64Seconds(os::SinceBoot());
    if (TakeFile(name)) return name;
    const bool is_race = errno == ENOENT || errno == ESTALE ||
                         errno == ENOTEMPTY || errno == EEXIST;
    const absl::Status error = os::ErrnoError("take", home_.owner_folder());
    // NFS may repeat a request that succeeded, and report that it failed.
    if (os::Exists(PathOf(self_.Name()))) return name;
    if (os::Uptime() > deadline ||
        (!is_race && os::ReadOwnerName(home_).value_or(name) == name)) {
      return error;
    }
    absl::SleepFor(absl::Milliseconds(20));
  }
}

bool HomeLock::TakeFile(const std::string& name) const {
  if (name.empty()) return MakeOwnerFolder(home_.owner_folder(), self_.Name());
  // Touched first, so that the new name is never seen with an old time.
  return os::Touch(PathOf(name)).ok() &&
         rename(PathOf(name).c_str(), PathOf(self_.Name()).c_str()) == 0;
}

absl::Status HomeLock::Begin(const std::string& former_name) {
  if (self_.has_pulse) pulse_.emplace([this] { Beat(); });
  if (const auto former = os::HomeOwner::FromName(former_name);
      former && former->has_pulse && !former->IsNear()) {
    os::Log(absl::StrCat("taking over from ", Describe(*former),
                         ", which has fallen silent"));
    if (absl::Status cut = store::CutOffWriters(home_.database()); !cut.ok()) {
      // The next to try must cut it off too.
      pulse_.reset();
      rename(PathOf(self_.Name()).c_str(), PathOf(former_name).c_str());
      return cut;
    }
  }
  is_held_ = true;
  ASSIGN_OR_RETURN(const os::Descriptor pid_file,
                   os::Open(home_.pid_file(), O_WRONLY | O_CREAT));
  return Overwrite(pid_file.get(), absl::StrCat(getpid(), "\n"),
                   home_.pid_file());
}

void HomeLock::Announce(const std::string& address) const {
  const absl::Status written = os::WriteOwnerAddress(home_, self_, address);
  if (!written.ok()) os::Log(written.message());
}

void HomeLock::Beat() {
  const int64_t now = absl::ToInt64Seconds(os::SinceBoot());
  // NFS would go on touching the file under a name that it no longer has, so
  // only a listing tells.
  const absl::StatusOr<std::string> name = os::ReadOwnerName(home_);
  if (!name.ok()) return;
  if (*name != self_.Name()) {
    os::Log(absl::StrCat(Describe(self_), " ends: the home has passed to ",
                         "another server, or has been removed"));
    _exit(1);
  }
  if (os::Touch(PathOf(*name)).ok()) last_beat_ = now;
}

void HomeLock::ExitIfLost() {
  const absl::Duration silence =
      absl::Seconds(absl::ToInt64Seconds(os::SinceBoot()) - last_beat_);
  if (self_.has_pulse && silence > 2 * os::kBeatInterval) Beat();
}

std::string HomeLock::PathOf(const std::string& name) const {
  return home_.owner_folder() + "/" + name;
}

HomeLock::~HomeLock() {
  if (!is_held_) return;
  ExitIfLost();
  pulse_.reset();
  unlink(home_.socket().c_str());
  unlink(home_.pid_file().c_str());
  rename(PathOf(self_.Name()).c_str(), PathOf(os::kNoOwner).c_str());
}

}  // namespace kriger::server
