#include "os/folder.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <system_error>

namespace kriger::os {

std::vector<std::string> ListFolder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

bool HasFiles(const std::string& folder) {
  for (const std::string& name : ListFolder(folder)) {
    const std::string path = ResolvePath(folder, name);
    struct stat info;
    if (lstat(path.c_str(), &info) != 0 || !S_ISDIR(info.st_mode) ||
        HasFiles(path)) {
      return true;
    }
  }
  return false;
}

FolderWatch::FolderWatch()
    : inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

std::optional<int> FolderWatch::Add(const std::string& folder,
                                    uint32_t events) {
  const int watch = inotify_add_watch(fd(), folder.c_str(), events);
  return watch < 0 ? std::nullopt : std::optional(watch);
}

void FolderWatch::Remove(int watch) { inotify_rm_watch(fd(), watch); }

std::vector<FolderWatch::Event> FolderWatch::Read() {
  std::array<char, 16384> buffer;
  const ssize_t size = read(fd(), buffer.data(), buffer.size());
  std::vector<Event> events;
  for (ssize_t at = 0; at < size;) {
    inotify_event header;
    std::memcpy(&header, &buffer[at], sizeof(header));
    at += sizeof(header);
    events.push_back({header.wd, header.len > 0 ? &buffer[at] : ""});
    at += header.len;
  }
  return events;
}

}  // namespace kriger::os
