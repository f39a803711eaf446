#ifndef KRIGER_SUPERVISOR_ATTEMPT_H_
#define KRIGER_SUPERVISOR_ATTEMPT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/attempt_log.h"
#include "supervisor/inbox.h"
#include "supervisor/journal.h"
#include "supervisor/supervisor.h"

namespace kriger::supervisor {

// For what outlives a command to end by itself, as `tee` does.
inline constexpr absl::Duration kLinger = absl::Milliseconds(500);

// What all stages of an attempt work with.
struct Attempt {
  Attempt(AttemptFolder attempt_folder, Post own_post,
          internal::Launch whole_launch);

  bool is_chief() const { return post.replica == 0; }
  // Whether other replicas have supervisors of their own.
  bool has_peers() const {
    return launch.spread() != internal::Launch::TOGETHER &&
           launch.replicas_size() > 1;
  }
  bool shares_files() const {
    return launch.spread() == internal::Launch::SHARED_FILES;
  }
  // The chief makes its files, and looks after what it leaves there.
  bool is_guest() const { return !is_chief() && shares_files(); }
  // For what other supervisors have too.
  std::string own_folder() const {
    return is_chief() ? folder.path() : folder.replica(post.replica);
  }
  // What marks this supervisor's lines in the log: nothing for the chief.
  std::string label() const;
  absl::Duration grace_period() const;

  // The launch's environment with the attempt's marker and these NAME=VALUE
  // entries.
  os::Environment EnvironmentWith(
      const google::protobuf::RepeatedPtrField<std::string>& entries) const;

  // Inbox::Wait, once other hosts can see what is due of the journal and log.
  void Wait(absl::Duration deadline, const std::vector<int>& fds = {});

  const AttemptFolder folder;
  const Post post;
  internal::Launch launch;
  Inbox inbox{folder};
  JournalWriter journal;
  AttemptLog log;
  // The latest in the journal.
  std::string activity;
};

// Tells the journal what the supervisor does now, if that has changed.
void SetActivity(const std::string& activity, Attempt& attempt);

// Announces a piece of work, and at the end of its scope logs how long it took.
class Activity {
 public:
  Activity(std::string text, Attempt& attempt);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  const std::string text_;
  const absl::Duration start_;
  AttemptLog& log_;
};

// "exited with code 3" or "was killed by SIGSEGV".
std::string DescribeStatus(const internal::Exit& exit);

// "worker-1 failed: LAST_WORDS".
std::string ReplicaFailed(const std::string& name,
                          const std::string& last_words);

bool Succeeded(const internal::Exit& exit);

// The Exit of an attempt that `error` keeps from starting.
internal::Exit NotStarted(const absl::Status& error);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_ATTEMPT_H_
