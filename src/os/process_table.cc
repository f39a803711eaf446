#include "os/process_table.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "os/folder.h"
#include "os/kernel.h"

namespace kriger::os {
namespace {

// Fields of /proc/PID/stat, counted from the one after the program's name.
enum StatField {
  kState = 0,
  kParent = 1,
  kGroup = 2,
  kSession = 3,
  kThreads = 17,
  kStartTime = 19,
};

std::string ReadProcFile(pid_t pid, absl::string_view name) {
  return ReadFile(absl::StrCat("/proc/", pid, "/", name)).value_or("");
}

}  // namespace

std::optional<ProcessInfo> FindProcess(pid_t pid) {
  const std::string stat = ReadProcFile(pid, "stat");
  // The name may itself hold spaces and parentheses.
  const size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(stat).substr(name_end + 2), ' ');
  ProcessInfo info{.id = {.pid = pid}};
  int threads = 0;
  if (fields.size() <= kStartTime ||
      !absl::SimpleAtoi(fields[kParent], &info.parent) ||
      !absl::SimpleAtoi(fields[kGroup], &info.group) ||
      !absl::SimpleAtoi(fields[kSession], &info.session) ||
      !absl::SimpleAtoi(fields[kThreads], &threads) ||
      !absl::SimpleAtoi(fields[kStartTime], &info.id.start_time)) {
    return std::nullopt;
  }
  // The state is only the main thread's.
  info.ended = (fields[kState] == "Z" || fields[kState] == "X") && threads <= 1;
  return info;
}

bool IsRunning(const ProcessId& id) {
  const std::optional<ProcessInfo> info = FindProcess(id.pid);
  return info && info->id == id && !info->ended;
}

std::vector<ProcessInfo> ListProcesses() {
  std::vector<ProcessInfo> table;
  for (const std::string& name : ListFolder("/proc")) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(name, &pid)) continue;
    if (const auto info = FindProcess(pid)) table.push_back(*info);
  }
  return table;
}

std::vector<pid_t> ChildrenOf(pid_t pid) {
  static const bool kernel_lists_them = Exists("/proc/thread-self/children");
  std::vector<pid_t> children;
  if (!kernel_lists_them) {
    for (const ProcessInfo& process : ListProcesses()) {
      if (process.parent == pid) children.push_back(process.id.pid);
    }
    return children;
  }
  for (const std::string& thread :
       ListFolder(absl::StrCat("/proc/", pid, "/task"))) {
    const std::string list =
        ReadProcFile(pid, absl::StrCat("task/", thread, "/children"));
    for (const absl::string_view word : absl::StrSplit(list, ' ')) {
      if (pid_t child = 0; absl::SimpleAtoi(word, &child))
        children.push_back(child);
    }
  }
  return children;
}

std::vector<ProcessInfo> SelectTrees(
    const std::vector<ProcessInfo>& table,
    const std::function<bool(const ProcessInfo&)>& is_root) {
  std::vector<ProcessInfo> selected;
  std::multimap<pid_t, ProcessInfo> others_by_parent;
  for (const ProcessInfo& process : table) {
    if (is_root(process)) {
      selected.push_back(process);
    } else {
      others_by_parent.emplace(process.parent, process);
    }
  }
  for (size_t i = 0; i < selected.size(); ++i) {
    while (auto child = others_by_parent.extract(selected[i].id.pid)) {
      selected.push_back(child.mapped());
    }
  }
  std::erase_if(selected, [](const ProcessInfo& info) { return info.ended; });
  return selected;
}

bool HasEnvironmentEntry(pid_t pid, absl::string_view entry) {
  const std::string entries = ReadProcFile(pid, "environ");
  for (const absl::string_view candidate : absl::StrSplit(entries, '\0')) {
    if (candidate == entry) return true;
  }
  return false;
}

Descriptor OpenProcess(const ProcessId& id) {
  Descriptor process(static_cast<int>(syscall(kPidfdOpenCall, id.pid, 0)));
  const std::optional<ProcessInfo> info = FindProcess(id.pid);
  if (!info || info->id != id) process.Close();
  return process;
}

std::string BootId() {
  return std::string(absl::StripAsciiWhitespace(
      ReadFile("/proc/sys/kernel/random/boot_id").value_or("unknown")));
}

}  // namespace kriger::os
