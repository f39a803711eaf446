#ifndef KRIGER_WORKER_ERRAND_H_
#define KRIGER_WORKER_ERRAND_H_

#include <atomic>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "executor/executor.h"
#include "kriger/internal/workers.pb.h"
#include "os/environment.h"
#include "supervisor/attempt_folder.h"
#include "worker/premises.h"
#include "worker/server_line.h"

namespace kriger::worker {

class Errand;

// What a worker's errands share.
struct Workshop {
  const internal::Worker& worker;
  const Premises& premises;
  // Those of the worker's variables that the executor must see in a launch.
  os::Environment variables;
  executor::Executor& executor;
  ServerLine& line;
  // Called from an errand's thread, as its last act.
  std::function<void(const Errand&)> on_end;
};

// Takes one attempt from the server to its end, on a thread of its own. It goes
// on from wherever an earlier worker has left the attempt.
class Errand {
 public:
  // `title` names the attempt in messages.
  Errand(const Workshop& workshop, std::string attempt_id, std::string title);

  // These are thread-safe.

  void Nudge() const { link_.Nudge(); }
  void RenewLease() const;
  // Ends the trial, which the server then queues again.
  void GiveBack();
  // The thread will soon end, leaving the attempt as it is.
  void Abandon() { cancel_.request_stop(); }

  bool has_ended() const { return has_ended_; }
  // Whether it could not be started, through this machine's fault.
  bool shows_fault() const { return shows_fault_; }

 private:
  void Run();
  absl::StatusOr<internal::Exit> Work();
  absl::Status Start();
  absl::Status AwaitRoom(const internal::Launch& launch);
  void Clear();

  const Workshop& workshop_;
  const std::string id_;
  const std::string title_;
  const supervisor::AttemptFolder folder_;
  std::stop_source cancel_;
  AttemptLink link_;
  std::mutex start_mutex_;
  std::atomic<bool> has_started_;
  std::atomic<bool> shows_fault_ = false;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace kriger::worker

#endif  // KRIGER_WORKER_ERRAND_H_
