#ifndef KRIGER_SUPERVISOR_PROCESS_TREE_H_
#define KRIGER_SUPERVISOR_PROCESS_TREE_H_

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace kriger::supervisor {

// Some commands and all that descends from them. This process must be a
// subreaper with no other children: then no descendant escapes, and none is
// left exactly when it has no child.
class ProcessTree {
 public:
  // `leader` leads its own process group. A wrapper is a leader that only waits
  // for the real command, and passes on its exit status.
  void Add(pid_t leader, bool is_wrapper);

  // Collects the processes that have ended. Never blocks.
  void Reap();

  // Sends TERM to the processes of one command, or to all. None gets it twice.
  void Terminate(size_t command);
  void TerminateAll();

  void KillAll() const;

  // As waitpid would give it for the real command, once that has ended.
  std::optional<int> status(size_t command) const {
    return commands_[command].status;
  }

  bool empty() const { return empty_; }

 private:
  struct Command {
    pid_t leader;
    bool is_wrapper;
    std::optional<int> status;
    bool terminated = false;
  };
  // Its argument is null for the orphans that have left their groups.
  using Choice = std::function<bool(const Command*)>;

  const Command* CommandOfGroup(pid_t group) const;
  void Signal(const std::vector<int>& signals, const Choice& is_chosen) const;

  std::vector<Command> commands_;
  bool empty_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PROCESS_TREE_H_
