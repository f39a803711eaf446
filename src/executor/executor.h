// The seam between the tuner and the places where supervisors run.

#ifndef KRIGER_EXECUTOR_EXECUTOR_H_
#define KRIGER_EXECUTOR_EXECUTOR_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::executor {

struct Progress {
  enum class Phase {
    // No supervisor has claimed the attempt or is about to: Start it.
    kNotStarted,
    kRunning,
    // The last of `entries`, or of an earlier poll's, is the Exit.
    kExited,
    // The supervisor is gone without an Exit, `entries` ends its journal, and
    // no process of the attempt is left.
    kLost,
  };

  Phase phase = Phase::kNotStarted;
  // The journal from the offset that was asked for. A long one comes in parts,
  // with the phase kRunning and a notification for the rest.
  std::vector<internal::JournalEntry> entries;
  int64_t next_offset = 0;
  // For kLost: how, in words.
  std::string reason;
  // For kRunning, while the attempt is still in an engine's queue: why.
  std::string waits_for;
  // As in v1::Attempt, if it is known.
  std::string location;
};

// Called, from any thread, when polling this attempt may show something new.
using Notify = std::function<void(const std::string& attempt_id)>;

// Every call is idempotent by attempt id, also across restarts of the server,
// so recovery is ordinary polling. Calls are thread-safe and do not wait for
// the attempt. Destroying an executor leaves its attempts running.
class Executor {
 public:
  virtual ~Executor() = default;

  // At submission: refuses a launch that can never run here, or gives what the
  // user should hear about it. Only this call may wait for an engine.
  virtual absl::StatusOr<std::vector<std::string>> Check(
      const internal::Launch& launch) = 0;

  // Keeps room for the attempt until it is started or released, though not
  // across a restart. If there is none: RESOURCE_EXHAUSTED, saying what it
  // waits for. Only Release makes room.
  virtual absl::Status Reserve(const internal::Launch& launch) = 0;

  // After an error nothing runs, and the call may be repeated.
  virtual absl::Status Start(const internal::Launch& launch) = 0;

  // Once an attempt has been started or polled, its news is notified.
  virtual absl::StatusOr<Progress> Poll(const std::string& attempt_id,
                                        int64_t offset) = 0;

  // Of several orders, the one that falls due first counts. It works on a full
  // disk. An attempt that was never started is left as it is.
  virtual absl::Status Stop(const std::string& attempt_id,
                            const internal::StopOrder& order) = 0;

  // Answers a report of the launch's `answered_metric`, if that is possible.
  virtual void Answer(const std::string& /*attempt_id*/,
                      const std::string& /*request_id*/, bool /*should_stop*/) {
  }

  // Frees what an attempt that is not running holds: its GPUs and files.
  virtual absl::Status Release(const std::string& attempt_id) = 0;

  // The attempts that have not been released.
  virtual std::vector<std::string> Attempts() = 0;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_EXECUTOR_H_
