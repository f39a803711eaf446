#include "supervisor/process_tree.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/process_table.h"

namespace kriger::supervisor {

void ProcessTree::Reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (pid == command_ && !command_status_) command_status_ = status;
  }
  empty_ = pid < 0 && errno == ECHILD;
}

void ProcessTree::Signal(int signal) const {
  const auto is_child = [self = getpid()](const os::ProcessInfo& process) {
    return process.parent == self;
  };
  // The group's id may be someone else's once it has no member.
  bool group_exists = !command_status_.has_value();
  for (const os::ProcessInfo& process :
       os::SelectTrees(os::ListProcesses(), is_child)) {
    if (process.group == command_) {
      group_exists = true;
    } else {
      kill(process.id.pid, signal);
    }
  }
  // Unlike a list of processes, a group cannot be outrun by forking.
  if (group_exists) kill(-command_, signal);
}

}  // namespace kriger::supervisor
