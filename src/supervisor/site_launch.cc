#include "supervisor/site_launch.h"

#include <unistd.h>

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

constexpr char kInherited[] = "{kriger.inherited}";
constexpr char kUsualPath[] =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// Credentials, and what marks or addresses another's work.
bool IsWithheld(const std::string& name) {
  return name == "KRIGER_ADDRESS" || name == "KRIGER_TOKEN" ||
         name == "KRIGER_SUBMITS" || name.starts_with("KRIGER_REPORT_") ||
         name == "PWD";
}

// Libraries keep caches in the home, and name them after the user.
void ProvideForUser(const std::string& spare_home,
                    os::Environment& environment) {
  std::string& home = environment["HOME"];
  if ((home == "/" || access(home.c_str(), X_OK) != 0) &&
      os::MakeDirectories(spare_home, 0700).ok()) {
    home = spare_home;
  }
  const bool is_known =
      absl::StrContains(os::ReadFile("/etc/passwd").value_or(""),
                        absl::StrCat(":x:", getuid(), ":"));
  if (!is_known && !environment.contains("LOGNAME")) {
    environment.emplace("USER", "kriger");
  }
}

// An empty part of a search path would mean the current folder.
std::string WithoutInherited(std::string value) {
  for (const std::string& part :
       {absl::StrCat(":", kInherited), absl::StrCat(kInherited, ":"),
        std::string(kInherited)}) {
    absl::StrReplaceAll({{part, ""}}, &value);
  }
  return value;
}

}  // namespace

absl::Status ResolvePaths(internal::Launch& launch) {
  if (!launch.working_dir().starts_with('/')) {
    ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
    launch.set_working_dir(os::ResolvePath(here, launch.working_dir()));
  }
  const auto resolve = [&launch](std::string* path) {
    if (!path->starts_with('/')) {
      *path = os::ResolvePath(launch.working_dir(), *path);
    }
  };
  if (!launch.output_dir().empty()) resolve(launch.mutable_output_dir());
  if (!launch.model_dir().empty()) resolve(launch.mutable_model_dir());
  for (std::string& folder : *launch.mutable_folders()) resolve(&folder);
  for (auto* bindings : {launch.mutable_links(), launch.mutable_mounts()}) {
    for (internal::Binding& binding : *bindings) {
      resolve(binding.mutable_source());
      resolve(binding.mutable_target());
    }
  }
  return absl::OkStatus();
}

os::Environment InheritedEnvironment(const internal::Launch& launch,
                                     const std::string& spare_home) {
  os::Environment environment = os::CurrentEnvironment();
  std::erase_if(environment,
                [](const auto& entry) { return IsWithheld(entry.first); });
  if (environment["PATH"].empty()) environment["PATH"] = kUsualPath;
  if (launch.is_in_image()) ProvideForUser(spare_home, environment);
  return environment;
}

os::Environment LayOver(os::Environment below, const os::Environment& above) {
  for (const auto& [name, value] : above) {
    if (value == kInherited) continue;
    std::string& covered = below[name];
    covered = covered.empty()
                  ? WithoutInherited(value)
                  : absl::StrReplaceAll(value, {{kInherited, covered}});
  }
  return below;
}

}  // namespace kriger::supervisor
