#include "supervisor/process_tree.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <set>

#include "os/process_table.h"

namespace kriger::supervisor {
namespace {

// A wrapper reports a signal as a shell does.
int Unwrapped(int status) {
  const int signal = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : 0;
  return signal > 0 && signal <= SIGSYS ? W_EXITCODE(0, signal) : status;
}

}  // namespace

void ProcessTree::Add(pid_t leader, bool is_wrapper) {
  commands_.push_back({leader, is_wrapper});
}

void ProcessTree::Reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    for (Command& command : commands_) {
      if (pid != command.leader || command.status) continue;
      command.status = command.is_wrapper ? Unwrapped(status) : status;
    }
  }
  empty_ = pid < 0 && errno == ECHILD;
}

// CONT follows, since a suspended process could not use its grace period.
void ProcessTree::Terminate(size_t command) {
  Signal({SIGTERM, SIGCONT},
         [&](const Command* other) { return other == &commands_[command]; });
  commands_[command].terminated = true;
}

void ProcessTree::TerminateAll() {
  Signal({SIGTERM, SIGCONT}, [](const Command* command) {
    return command == nullptr || !command->terminated;
  });
}

void ProcessTree::KillAll() const {
  Signal({SIGKILL}, [](const Command*) { return true; });
}

const ProcessTree::Command* ProcessTree::CommandOfGroup(pid_t group) const {
  const auto found = std::ranges::find(commands_, group, &Command::leader);
  return found == commands_.end() ? nullptr : &*found;
}

void ProcessTree::Signal(const std::vector<int>& signals,
                         const Choice& is_chosen) const {
  const auto is_root = [&, self = getpid()](const os::ProcessInfo& process) {
    return process.parent == self && is_chosen(CommandOfGroup(process.group));
  };
  const std::vector<os::ProcessInfo> processes =
      os::SelectTrees(os::ListProcesses(), is_root);
  // Unlike a list of processes, a group cannot be outrun by forking. Its id may
  // be someone else's once it has no member.
  std::set<pid_t> targets;
  std::set<pid_t> spared;
  for (const Command& command : commands_) {
    if (command.status || !is_chosen(&command)) continue;
    // TERM would end a wrapper at once, and lose the real exit status.
    if (command.is_wrapper && signals[0] == SIGTERM &&
        std::ranges::count(processes, command.leader,
                           &os::ProcessInfo::parent) > 0) {
      spared.insert(command.leader);
    } else {
      targets.insert(-command.leader);
    }
  }
  for (const os::ProcessInfo& process : processes) {
    if (spared.contains(process.id.pid)) continue;
    const bool by_group = CommandOfGroup(process.group) != nullptr &&
                          !spared.contains(process.group);
    targets.insert(by_group ? -process.group : process.id.pid);
  }
  for (const int signal : signals) {
    for (const pid_t target : targets) kill(target, signal);
  }
}

}  // namespace kriger::supervisor
