// Listing folders, and hearing of changes in them.

#ifndef KRIGER_OS_FOLDER_H_
#define KRIGER_OS_FOLDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/files.h"

namespace kriger::os {

// The names in a folder, in no order; none if it cannot be read.
std::vector<std::string> ListFolder(const std::string& path);

// Whether there is anything but folders in it, at any depth.
bool HasFiles(const std::string& folder);

// An inotify instance. It misses what other machines write, and a user can only
// have so many, so callers need a slow way to do without it.
class FolderWatch {
 public:
  struct Event {
    // As Add returned it, or -1 when events have been lost.
    int watch;
    std::string name;
  };

  FolderWatch();

  // Watches for the IN_* `events`, if that is possible.
  std::optional<int> Add(const std::string& folder, uint32_t events);
  void Remove(int watch);

  // Readable when there are events; negative without inotify.
  int fd() const { return inotify_.get(); }

  // Some of the waiting events. Never blocks.
  std::vector<Event> Read();

 private:
  Descriptor inotify_;
};

}  // namespace kriger::os

#endif  // KRIGER_OS_FOLDER_H_
