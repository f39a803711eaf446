#include "os/home.h"

#include <sys/stat.h>

#include "base/status_macros.h"
#include "os/environment.h"
#include "os/files.h"

namespace kriger::os {

absl::StatusOr<Home> Home::Find() {
  if (const auto home = GetVariable("KRIGER_HOME")) {
    std::string base = "/";
    if (home->front() != '/') {
      ASSIGN_OR_RETURN(base, CurrentDirectory());
    }
    return Home(ResolvePath(base, *home));
  }
  // The XDG specification says to ignore a relative path.
  if (const auto data = GetVariable("XDG_DATA_HOME");
      data && data->front() == '/') {
    return Home(ResolvePath(*data, "kriger"));
  }
  if (const auto user = GetVariable("HOME")) {
    return Home(ResolvePath(*user, ".local/share/kriger"));
  }
  return absl::FailedPreconditionError(
      "HOME is not set: set KRIGER_HOME to a folder for Kriger's state");
}

absl::Status Home::Create() const {
  RETURN_IF_ERROR(MakeDirectories(path_, 0700));
  if (chmod(path_.c_str(), 0700) != 0) return ErrnoError("make private", path_);
  return absl::OkStatus();
}

}  // namespace kriger::os
