#ifndef KRIGER_SUPERVISOR_PROCESS_TREE_H_
#define KRIGER_SUPERVISOR_PROCESS_TREE_H_

#include <sys/types.h>

#include <optional>

namespace kriger::supervisor {

// A command and all that descends from it. This process must be a subreaper
// with no other children: then no descendant escapes, and none is left exactly
// when it has no child.
class ProcessTree {
 public:
  // `command` leads its own process group.
  explicit ProcessTree(pid_t command) : command_(command) {}

  // Collects the processes that have ended. Never blocks.
  void Reap();

  // Sends `signal` to every process, once.
  void Signal(int signal) const;

  // As waitpid gave it, once the command has been reaped.
  std::optional<int> command_status() const { return command_status_; }

  bool empty() const { return empty_; }

 private:
  pid_t command_;
  std::optional<int> command_status_;
  bool empty_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PROCESS_TREE_H_
