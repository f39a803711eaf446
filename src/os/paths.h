// Comparing paths.

#ifndef KRIGER_OS_PATHS_H_
#define KRIGER_OS_PATHS_H_

#include <string>

namespace kriger::os {

// With the links resolved in the part that exists.
std::string RealPath(const std::string& path);

// Whether `path` is `folder` or lies in it, by their text alone.
bool IsWithin(const std::string& path, const std::string& folder);

}  // namespace kriger::os

#endif  // KRIGER_OS_PATHS_H_
