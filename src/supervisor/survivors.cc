#include "supervisor/survivors.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "absl/strings/str_cat.h"
#include "supervisor/attempt_folder.h"

namespace kriger::supervisor {

bool Survivors::Kill(const std::string& attempt_id,
                     const os::ProcessId& supervisor) {
  const std::string marker = absl::StrCat(kMarkerVariable, "=", attempt_id);
  std::vector<os::ProcessInfo> table = os::ListProcesses();
  // The caller may itself have been started from inside the trial.
  std::erase_if(table, [&](const os::ProcessInfo& process) {
    return process.id.start_time < supervisor.start_time ||
           process.id.pid == getpid();
  });
  std::set<pid_t> known;
  for (const os::ProcessInfo& process : table) {
    if (std::ranges::count(dying_, process.id) > 0 ||
        os::HasEnvironmentEntry(process.id.pid, marker)) {
      known.insert(process.id.pid);
      trust_session_ |= process.session == supervisor.pid;
    }
  }
  const auto is_ours = [&](const os::ProcessInfo& process) {
    return known.contains(process.id.pid) ||
           (trust_session_ && process.session == supervisor.pid);
  };
  dying_.clear();
  for (const os::ProcessInfo& process : os::SelectTrees(table, is_ours)) {
    if (os::IsRunning(process.id)) kill(process.id.pid, SIGKILL);
    dying_.push_back(process.id);
  }
  if (dying_.empty()) trust_session_ = false;
  return !dying_.empty();
}

}  // namespace kriger::supervisor
