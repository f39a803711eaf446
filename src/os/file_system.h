// What the file system under a path is good for.

#ifndef KRIGER_OS_FILE_SYSTEM_H_
#define KRIGER_OS_FILE_SYSTEM_H_

#include <string>

namespace kriger::os {

// Whether `path`, or its nearest existing parent, is on a kind of file system
// that is known to be this machine's own. On any other, locks, mapped memory
// and inotify may not reach the other machines that use it.
bool IsOnLocalDisk(const std::string& path);

}  // namespace kriger::os

#endif  // KRIGER_OS_FILE_SYSTEM_H_
