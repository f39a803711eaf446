// The kernel's killing of processes for want of memory.

#ifndef KRIGER_SUPERVISOR_OOM_WATCH_H_
#define KRIGER_SUPERVISOR_OOM_WATCH_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/last_words.h"

namespace kriger::supervisor {

// Counts the kills in this process's control group, of either version, from its
// making on.
class OomWatch {
 public:
  OomWatch();
  // With the texts of /proc/self/cgroup and /proc/self/mountinfo.
  OomWatch(const std::string& membership, const std::string& mounts);

  // Looks now and then whether strangers share the group.
  void Tick(absl::Duration now);

  // Whether a kill is why a command failed so. Among strangers the count does
  // not say whose process it was, and the command must show signs of it.
  bool Explains(const internal::Exit& failure, const LastWords& words) const;

 private:
  struct Group {
    std::string folder;
    int64_t kills = 0;
  };

  // The nearest that has a count, and the nearest that has a limit.
  std::optional<Group> own_;
  std::optional<Group> limited_;
  bool has_strangers_ = false;
  absl::Duration next_look_;
};

// The kernel kills the processes that are started during its life before it
// kills this one. It takes no privilege.
class ChildrenDieFirst {
 public:
  ChildrenDieFirst();
  ChildrenDieFirst(const ChildrenDieFirst&) = delete;
  ChildrenDieFirst& operator=(const ChildrenDieFirst&) = delete;
  ~ChildrenDieFirst();

 private:
  std::optional<int64_t> own_score_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_OOM_WATCH_H_
