#ifndef KRIGER_SUPERVISOR_CREW_H_
#define KRIGER_SUPERVISOR_CREW_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/spawn.h"
#include "supervisor/attempt.h"
#include "supervisor/oom_watch.h"
#include "supervisor/peers.h"
#include "supervisor/process_output.h"
#include "supervisor/process_tree.h"

namespace kriger::supervisor {

struct Member {
  // For the log.
  std::string name;
  os::Command command;
  // As in Replica.
  bool is_server = false;
  // As in ProcessTree::Add.
  bool is_wrapper = false;
};

// Commands that start and end together: a trial's replicas, or a lone one. The
// first is their chief. Times are readings of os::Uptime.
class Crew {
 public:
  // Runs the trial itself, with its time-out and its metrics. `peers` is null
  // unless the one member is a replica whose fellows run elsewhere.
  static Crew ForTrial(std::vector<Member> members, MetricSources sources,
                       Peers* peers, Attempt& attempt);
  static Crew ForStep(const internal::Step& step, Attempt& attempt);

  // Starts all members, and serves them until none of their processes is left.
  // If one cannot start, the others are ended.
  absl::StatusOr<internal::Exit> Run();

  // Of the member whose status Run gave.
  const LastWords& last_words() const { return outputs_[blamed_].last_words(); }

 private:
  Crew(std::vector<Member> members, MetricSources sources, bool is_trial,
       Peers* peers, Attempt& attempt);

  absl::Status Start();
  void AnnounceStart(const std::vector<pid_t>& leaders);
  void Serve();
  absl::Duration NextDeadline() const;
  void Reap();
  void Collect();
  void Enforce();
  void WatchWhileChiefRuns();
  void WindDown();
  void Terminate(const std::string& why);
  void LogEndings();
  bool WasSignalledWithUs(int status);
  internal::Exit Verdict();

  std::vector<Member> members_;
  const MetricSources sources_;
  const bool is_trial_;
  Peers* const peers_;
  Attempt& attempt_;
  const absl::Duration grace_period_;
  ProcessTree tree_;
  std::optional<OomWatch> oom_watch_;
  // One for each member that has started.
  std::vector<ProcessOutput> outputs_;
  std::vector<bool> ending_logged_;

  absl::Duration started_at_;
  absl::Duration timeout_at_ = kNever;
  absl::Duration chief_ended_at_ = kNever;
  // Set once the chief has ended by itself.
  absl::Duration terminate_at_ = kNever;
  // Set once TERM has been sent.
  absl::Duration kill_at_ = kNever;
  bool has_killed_ = false;
  // Why the chief was signalled, unless another member's failure was.
  std::optional<internal::Exit> interruption_;
  size_t blamed_ = 0;
};

// Runs a step. For one that fails, the detail has its status and the end of its
// output.
internal::Exit RunStep(const internal::Step& step, Attempt& attempt);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_CREW_H_
