#include "os/environment.h"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "os/files.h"

namespace kriger::os {

std::vector<std::string> EnvironmentEntries(const Environment& environment) {
  std::vector<std::string> entries;
  entries.reserve(environment.size());
  for (const auto& [name, value] : environment) {
    entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

Environment CurrentEnvironment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  Environment environment = ParseEnvironment(entries);
  // Only a shell keeps PWD true, and a server finds relative paths by it.
  if (absl::StatusOr<std::string> folder = CurrentDirectory(); folder.ok()) {
    environment["PWD"] = *std::move(folder);
  }
  return environment;
}

std::optional<std::string> GetVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::string> FindProgram(const std::string& program,
                                       const Environment& environment,
                                       const std::string& working_dir) {
  std::vector<std::string> folders = {""};
  if (!absl::StrContains(program, '/')) {
    const auto path = environment.find("PATH");
    const std::string search =
        path == environment.end() ? "/bin:/usr/bin" : path->second;
    folders = absl::StrSplit(search, ':');
  }
  for (const std::string& folder : folders) {
    std::string file = ResolvePath(ResolvePath(working_dir, folder), program);
    if (access(file.c_str(), X_OK) == 0 && !IsDirectory(file)) return file;
  }
  return std::nullopt;
}

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace kriger::os
