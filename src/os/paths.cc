#include "os/paths.h"

#include <filesystem>
#include <system_error>

#include "os/files.h"

namespace kriger::os {

std::string RealPath(const std::string& path) {
  std::error_code error;
  const std::string real = std::filesystem::weakly_canonical(path, error);
  return ResolvePath("/", error ? path : real);
}

bool IsWithin(const std::string& path, const std::string& folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || folder.back() == '/' ||
          path[folder.size()] == '/');
}

}  // namespace kriger::os
