#include "server/home_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/environment.h"

namespace kriger::server {
namespace {

// Writes over the old text, whose block serves even on a full disk.
absl::Status Overwrite(int fd, const std::string& text,
                       const std::string& path) {
  RETURN_IF_ERROR(os::WriteAll(fd, text, path));
  return ftruncate(fd, std::ssize(text)) == 0 ? absl::OkStatus()
                                              : os::ErrnoError("write", path);
}

}  // namespace

absl::StatusOr<std::unique_ptr<HomeLock>> HomeLock::Acquire(
    const os::Home& home) {
  const std::string path = home.lock_file();
  ASSIGN_OR_RETURN(os::Descriptor file, os::Open(path, O_RDWR | O_CREAT));
  // Unlike flock, this also holds between the hosts that share an NFS folder.
  struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(file.get(), F_SETLK, &whole_file) != 0) {
    if (errno != EAGAIN && errno != EACCES) return os::ErrnoError("lock", path);
    const std::string holder = os::ReadFile(path, 0, 300).value_or("");
    return absl::AlreadyExistsError(
        ToUtf8(absl::StrCat("a server is already running for ", home.path(),
                            " (", absl::StripAsciiWhitespace(holder), ")")));
  }
  const int fd = file.get();
  std::unique_ptr<HomeLock> lock(new HomeLock(home, std::move(file)));
  RETURN_IF_ERROR(Overwrite(
      fd, absl::StrCat("process ", getpid(), " on ", os::HostName(), "\n"),
      path));
  ASSIGN_OR_RETURN(const os::Descriptor pid_file,
                   os::Open(home.pid_file(), O_WRONLY | O_CREAT));
  RETURN_IF_ERROR(
      Overwrite(pid_file.get(), absl::StrCat(getpid(), "\n"), home.pid_file()));
  return lock;
}

HomeLock::~HomeLock() {
  unlink(home_.socket().c_str());
  unlink(home_.pid_file().c_str());
}

}  // namespace kriger::server
