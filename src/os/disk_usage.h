#ifndef KRIGER_OS_DISK_USAGE_H_
#define KRIGER_OS_DISK_USAGE_H_

#include <cstdint>
#include <optional>
#include <string>

namespace kriger::os {

// The bytes of a file, or of all files in a folder. Links are not followed, and
// what is missing counts as empty.
int64_t TreeSize(const std::string& path);

// What is left to this user on the file system of `path`.
std::optional<int64_t> FreeBytes(const std::string& path);

}  // namespace kriger::os

#endif  // KRIGER_OS_DISK_USAGE_H_
