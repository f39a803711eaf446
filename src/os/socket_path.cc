#include "os/socket_path.h"

#include <fcntl.h>
#include <sys/un.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/files.h"

namespace kriger::os {

absl::StatusOr<SocketPath> SocketPath::For(const std::string& path) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("/._-", c);
  };
  if (path.size() < sizeof(sockaddr_un::sun_path) &&
      std::all_of(path.begin(), path.end(), is_plain)) {
    return SocketPath(path, Descriptor());
  }
  ASSIGN_OR_RETURN(Descriptor folder,
                   Open(ParentPath(path), O_PATH | O_DIRECTORY));
  const std::string alias =
      absl::StrCat("/proc/self/fd/", folder.get(), "/", BaseName(path));
  return SocketPath(alias, std::move(folder));
}

}  // namespace kriger::os
