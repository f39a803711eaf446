#include "supervisor/metrics/events/writers.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/process_table.h"
#include "re2/re2.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

std::vector<std::string> EventFilesWrittenBy(pid_t pid) {
  const std::string folder = absl::StrCat("/proc/", pid, "/fd/");
  std::vector<std::string> files;
  for (const std::string& fd : os::ListFolder(folder)) {
    std::error_code ignored;
    std::string path = std::filesystem::read_symlink(folder + fd, ignored);
    if (!IsEventFile(path)) continue;
    // The link's own mode shows how the file was opened.
    const std::optional<struct stat> link = Inspect(folder + fd);
    if (link && (link->st_mode & S_IWUSR) != 0)
      files.push_back(std::move(path));
  }
  return files;
}

// From events.out.tfevents.TIME.HOST.PID.N, if the host is this one.
std::optional<pid_t> PidInName(const std::string& path) {
  const std::string name = os::BaseName(path);
  const std::string host = absl::StrCat(".", os::HostName(), ".");
  const size_t at = name.find(host);
  if (at == std::string::npos) return std::nullopt;
  const std::string rest = name.substr(at + host.size());
  pid_t pid = 0;
  if (!absl::SimpleAtoi(rest.substr(0, rest.find('.')), &pid)) {
    return std::nullopt;
  }
  return pid;
}

}  // namespace

void Writers::Look() {
  if (leaders_.empty()) return;
  // A leader may have ended before it was seen.
  for (const pid_t leader : leaders_) {
    processes_[leader] =
        leader == leaders_[0] ? Owner::kChief : Owner::kOtherReplica;
  }
  for (const pid_t child : os::ChildrenOf(getpid())) {
    // An orphan stays with its replica, or else with its process group.
    auto known = processes_.find(child);
    if (known == processes_.end()) known = processes_.find(getpgid(child));
    LookAt(child, known == processes_.end() ? Owner::kChief : known->second);
  }
}

void Writers::LookAt(pid_t pid, Owner owner) {
  processes_[pid] = owner;
  for (std::string& path : EventFilesWrittenBy(pid)) {
    (owner == Owner::kChief ? chiefs_files_ : other_replicas_files_)
        .insert(std::move(path));
  }
  for (const pid_t child : os::ChildrenOf(pid)) LookAt(child, owner);
}

Writers::Owner Writers::OwnerOf(const std::string& path) const {
  if (chiefs_files_.contains(path)) return Owner::kChief;
  if (other_replicas_files_.contains(path)) return Owner::kOtherReplica;
  const std::optional<pid_t> pid = PidInName(path);
  if (!pid) return Owner::kUnknown;
  if (const auto known = processes_.find(*pid); known != processes_.end()) {
    return known->second;
  }
  const std::optional<os::ProcessInfo> process = os::FindProcess(*pid);
  if (!process || process->session == getsid(0)) return Owner::kUnknown;
  const std::string variables =
      os::ReadFile(absl::StrCat("/proc/", *pid, "/environ")).value_or("");
  return absl::StrContains(variables, absl::StrCat(kMarkerVariable, "="))
             ? Owner::kOtherTrial
             : Owner::kStranger;
}

bool IsEventFile(const std::string& path) {
  return path.find("tfevents", path.rfind('/') + 1) != std::string::npos;
}

bool NamesMoreThanThisHost(const std::string& path) {
  static const LazyRE2 kWriter = {R"(tfevents\.\d+\.([^/]+)$)", RE2::Latin1};
  std::string writer;
  return RE2::PartialMatch(path, *kWriter, &writer) &&
         (PidInName(path) || !(writer + ".").starts_with(os::HostName() + "."));
}

bool IsBeingWritten(const std::string& path) {
  return std::ranges::any_of(
      os::ListProcesses(), [&path](const os::ProcessInfo& process) {
        return std::ranges::count(EventFilesWrittenBy(process.id.pid), path) >
               0;
      });
}

}  // namespace kriger::supervisor
