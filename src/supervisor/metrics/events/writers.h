#ifndef KRIGER_SUPERVISOR_METRICS_EVENTS_WRITERS_H_
#define KRIGER_SUPERVISOR_METRICS_EVENTS_WRITERS_H_

#include <sys/types.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace kriger::supervisor {

// Tells whose an event file is, by watching the trial's processes.
class Writers {
 public:
  enum class Owner {
    kChief,
    kOtherReplica,
    kOtherTrial,
    // A process that is no trial's.
    kStranger,
    kUnknown,
  };

  // As in MetricSource::OnStart.
  void SetLeaders(std::vector<pid_t> leaders) { leaders_ = std::move(leaders); }

  // Notes the trial's processes, and the event files that they are writing.
  void Look();

  // The real paths of those that the chief has been seen writing.
  const std::set<std::string>& chiefs_files() const { return chiefs_files_; }

  // By who had it open, or by the process id in its name. `path` is real.
  Owner OwnerOf(const std::string& path) const;

 private:
  void LookAt(pid_t pid, Owner owner);

  std::vector<pid_t> leaders_;
  std::map<pid_t, Owner> processes_;
  std::set<std::string> chiefs_files_;
  std::set<std::string> other_replicas_files_;
};

bool IsEventFile(const std::string& path);

// Whether its name says who wrote it, by another host's name or by a process
// id.
bool NamesMoreThanThisHost(const std::string& path);

// Whether any process on the machine has it open for writing. It is slow.
bool IsBeingWritten(const std::string& path);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_EVENTS_WRITERS_H_
