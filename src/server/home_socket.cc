#include "server/home_socket.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/entropy.h"
#include "os/file_system.h"

namespace kriger::server {
namespace {

bool CanHoldSocket(const std::string& path) {
  struct stat info;
  const bool can = mknod(path.c_str(), S_IFSOCK | 0600, 0) == 0 &&
                   lstat(path.c_str(), &info) == 0 && S_ISSOCK(info.st_mode);
  unlink(path.c_str());
  return can;
}

}  // namespace

HomeSocket::HomeSocket(const os::Home& home)
    : public_path_(home.socket()), path_(public_path_) {
  // What an earlier server left, which may be a link.
  unlink(path_.c_str());
  if (os::IsOnLocalDisk(home.path()) || CanHoldSocket(path_)) return;
  const std::string folder = "/tmp/kriger-" + os::RandomId();
  if (mkdir(folder.c_str(), 0700) != 0) return;
  folder_ = folder;
  path_ = folder + "/kriger.sock";
}

HomeSocket::~HomeSocket() {
  if (!folder_.empty()) os::RemoveTree(folder_).IgnoreError();
}

absl::Status HomeSocket::Publish() {
  if (folder_.empty()) return absl::OkStatus();
  // A link into /tmp would lead, on another machine, to whatever any user there
  // has put in its place. Only its owner can follow one to a process's file.
  ASSIGN_OR_RETURN(socket_file_, os::Open(path_, O_PATH));
  const std::string target =
      absl::StrCat("/proc/", getpid(), "/fd/", socket_file_.get());
  if (symlink(target.c_str(), public_path_.c_str()) != 0 ||
      !os::Exists(public_path_)) {
    return absl::FailedPreconditionError(absl::StrCat(
        os::ErrnoError("make a socket, or a link to one, at", public_path_)
            .message(),
        "; set KRIGER_HOME to a folder on another file system"));
  }
  return os::RemoveTree(std::exchange(folder_, ""));
}

}  // namespace kriger::server
