#ifndef KRIGER_OS_ENVIRONMENT_H_
#define KRIGER_OS_ENVIRONMENT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kriger::os {

// Environment variables by name.
using Environment = std::map<std::string, std::string>;

// From NAME=VALUE entries. As with getenv, a name's first entry counts.
template <typename Entries>
Environment ParseEnvironment(const Entries& entries) {
  Environment environment;
  for (const std::string& entry : entries) {
    if (const size_t equals = entry.find('='); equals != std::string::npos) {
      environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return environment;
}

// Empty if it is unset.
inline std::string ValueOf(const Environment& environment, const char* name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

// As NAME=VALUE entries.
std::vector<std::string> EnvironmentEntries(const Environment& environment);

Environment CurrentEnvironment();

// A variable of this process; an empty one counts as unset.
std::optional<std::string> GetVariable(const char* name);

// The executable file that `program` names for a process with this environment
// and folder, as execvp would find it.
std::optional<std::string> FindProgram(const std::string& program,
                                       const Environment& environment,
                                       const std::string& working_dir);

std::string HostName();

}  // namespace kriger::os

#endif  // KRIGER_OS_ENVIRONMENT_H_
