#ifndef KRIGER_EXECUTOR_ATTEMPT_WATCHER_H_
#define KRIGER_EXECUTOR_ATTEMPT_WATCHER_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "executor/executor.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/process_table.h"

namespace kriger::executor {

// A thread that notifies when an attempt's journal grows or its supervisor
// ends. It sleeps otherwise, unless the kernel cannot watch some attempt.
// Thread-safe, and it holds no lock while it notifies.
class AttemptWatcher {
 public:
  static absl::StatusOr<std::unique_ptr<AttemptWatcher>> Start(Notify notify);
  ~AttemptWatcher();

  // Does nothing if the attempt is already watched.
  void Watch(const std::string& id, const std::string& folder,
             const os::ProcessId& supervisor);
  // For a supervisor that is no process of this machine. It also notifies after
  // every `interval`, which may be infinite.
  void WatchJournal(const std::string& id, const std::string& folder,
                    absl::Duration interval);
  void Forget(const std::string& id);

  void NotifyAfter(const std::string& id, absl::Duration delay);

 private:
  struct Attempt {
    std::optional<int> journal_watch;
    // Set while the supervisor runs, if the attempt can only be polled.
    std::optional<os::ProcessId> polled;
    absl::Duration interval = absl::InfiniteDuration();
    absl::Duration due = absl::InfiniteDuration();
  };
  // It stays until the process ends, even after its attempt is forgotten.
  struct Process {
    std::string id;
    os::Descriptor descriptor;
  };

  AttemptWatcher(Notify notify, os::Descriptor wake);

  void Run();
  // Sleeps until something may be due, and returns the processes that ended.
  std::set<int> Wait();
  // Nothing once the watcher is being destroyed.
  std::optional<std::set<std::string>> TakeNews(const std::set<int>& ended);
  void Wake() const;

  const Notify notify_;
  const os::Descriptor wake_;
  std::mutex mutex_;
  os::FolderWatch journals_;
  std::map<std::string, Attempt> attempts_;
  // By descriptor. Only the thread erases them.
  std::map<int, Process> processes_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_ATTEMPT_WATCHER_H_
