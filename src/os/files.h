// Files and folders. Errors name the path; a full disk is RESOURCE_EXHAUSTED.

#ifndef KRIGER_OS_FILES_H_
#define KRIGER_OS_FILES_H_

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kriger::os {

// The status for the present `errno`, as "cannot VERB SUBJECT: cause".
absl::Status ErrnoError(absl::string_view verb, absl::string_view subject);

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { Close(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

// open(2), always with O_CLOEXEC.
absl::StatusOr<Descriptor> Open(const std::string& path, int flags,
                                mode_t mode = 0600);

// Writes all of `data`; `path` is for the error.
absl::Status WriteAll(int fd, absl::string_view data, absl::string_view path);

// Up to `limit` bytes of the file, from `offset`.
absl::StatusOr<std::string> ReadFile(
    const std::string& path, int64_t offset = 0,
    size_t limit = std::numeric_limits<size_t>::max());

enum class Durability {
  kSurvivesKill,
  kSurvivesPowerCut,
};

// Gives `path` these contents and mode 0600. Readers see all or nothing.
absl::Status ReplaceFile(const std::string& path, absl::string_view contents,
                         Durability durability);

// Makes `path` and its missing parents, each with `mode` less the umask.
absl::Status MakeDirectories(const std::string& path, mode_t mode = 0777);

// Removes a file or a whole folder; a missing one is no error.
absl::Status RemoveTree(const std::string& path);

bool Exists(const std::string& path);
bool IsDirectory(const std::string& path);

// Whether the file system of `path`, or of its nearest existing parent, has
// too little room left for work to go on.
bool IsDiskFull(const std::string& path);

// Whether a program's message says that a disk or a quota was full.
bool SpeaksOfFullDisk(absl::string_view text);

absl::StatusOr<std::string> CurrentDirectory();

// `path` if it is absolute, otherwise `path` within `base`; without "." and
// ".." parts or a trailing slash.
std::string ResolvePath(const std::string& base, const std::string& path);

// `path` without its last part.
std::string ParentPath(const std::string& path);
// What follows the last slash, or all of `path` if it has none.
std::string BaseName(const std::string& path);

// The running program's own file.
absl::StatusOr<std::string> ProgramPath();

}  // namespace kriger::os

#endif  // KRIGER_OS_FILES_H_
