// Copying and moving whole folders. No symbolic link in them is followed.

#ifndef KRIGER_SUPERVISOR_FILE_TREES_H_
#define KRIGER_SUPERVISOR_FILE_TREES_H_

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/files.h"

namespace kriger::supervisor {

// Of the path itself, even if it is a link.
std::optional<struct stat> Inspect(const std::string& path);

// No file that changes from now on gets an earlier time.
absl::Time FileTimeNow();

// Unlike os::ListFolder, it never passes a failure off as an empty folder.
absl::StatusOr<std::vector<std::string>> NamesIn(const std::string& folder);

// Whether both are files with the same bytes, or links with the same text.
bool HaveSameContents(const std::string& a, const std::string& b);

// Renames `path` to the first free one of PATH~, PATH~~ and so on.
absl::Status SetAside(const std::string& path);

// As os::RemoveTree, but also through read-only folders.
absl::Status ForceRemove(const std::string& path);

absl::Status WriteFile(const internal::File& file, const std::string& path,
                       os::Durability durability);

struct Transfer {
  enum class Mode { kCopy, kMove };
  using Test = std::function<bool(const std::string& path)>;

  // Puts the contents of the folder `from` in `to`, which is made if need be.
  // Copies keep their modes and times, but their owner may write them. Sockets,
  // pipes and devices are not copied.
  absl::Status Run(const std::string& from, const std::string& to) const;

  Mode mode;
  // Picks sources to leave where they are.
  Test skips;
  // Picks what is set aside, rather than replaced, when it is in the way.
  Test protects;
  // Hears of each copy, folders included.
  std::function<void(const std::string& path)> on_copy;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_FILE_TREES_H_
