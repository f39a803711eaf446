#ifndef KRIGER_EXECUTOR_WORKER_WORKER_ENGINE_H_
#define KRIGER_EXECUTOR_WORKER_WORKER_ENGINE_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "executor/engine.h"

namespace kriger::internal {
class CheckInRequest;
class CheckInResponse;
class RelayReply;
class WorkerRelayRequest;
}  // namespace kriger::internal

namespace kriger::executor {

// Queues jobs for the workers, and answers the calls of workers.proto, which
// may come once it has been connected and given the jobs of an earlier server.
class WorkerEngine : public Engine {
 public:
  using Answer =
      std::function<void(const absl::StatusOr<internal::CheckInResponse>&)>;

  // It waits without a thread. `answer` is called once, from any thread, and
  // must not call the engine.
  virtual void CheckIn(const internal::CheckInRequest& request,
                       Answer answer) = 0;
  virtual absl::StatusOr<internal::RelayReply> Relay(
      const internal::WorkerRelayRequest& request) = 0;

  // The server is ending: no check-in waits any longer.
  virtual void Interrupt() = 0;
};

std::shared_ptr<WorkerEngine> MakeWorkerEngine();

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_WORKER_WORKER_ENGINE_H_
