#include "study/locations.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "re2/re2.h"

namespace kriger {

bool IsUri(absl::string_view location) {
  static const LazyRE2 kScheme = {R"(^[A-Za-z][A-Za-z0-9+.-]*://)"};
  return RE2::PartialMatch(std::string(location), *kScheme) &&
         !absl::StartsWith(location, "file://");
}

bool IsRemote(absl::string_view location) {
  // A remote may be made on the spot, and have options: ":s3,region=eu:bucket".
  static const LazyRE2 kRemote = {R"(^:?[\pL\pN_][\pL\pN_.+@ -]*(,[^:]*)?:)"};
  return RE2::PartialMatch(std::string(location), *kRemote) &&
         !absl::StartsWith(location, "file://");
}

bool IsImageFile(absl::string_view image) {
  static const LazyRE2 kPath = {R"(^(\.{0,2}/|~)|^[^:]*\.(sif|simg)$)"};
  return RE2::PartialMatch(std::string(image), *kPath);
}

std::string NormalPath(const std::string& path) {
  std::string normal = std::filesystem::path(path).lexically_normal();
  if (normal.size() > 1 && normal.back() == '/') normal.pop_back();
  return normal.empty() ? "." : normal;
}

bool StaysInside(const std::string& path) {
  const std::string normal = NormalPath(path);
  return normal != ".." && !normal.starts_with("../") &&
         !normal.starts_with('/');
}

}  // namespace kriger
