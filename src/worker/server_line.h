#ifndef KRIGER_WORKER_SERVER_LINE_H_
#define KRIGER_WORKER_SERVER_LINE_H_

#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/connection.h"
#include "kriger/internal/workers.pb.h"
#include "os/files.h"
#include "supervisor/relay/link.h"

namespace kriger::worker {

// The calls of workers.proto, each tried once. Thread-safe.
class ServerLine {
 public:
  explicit ServerLine(client::Connection& connection)
      : connection_(connection) {}

  // It fails once `cancel` is requested.
  absl::StatusOr<internal::CheckInResponse> CheckIn(
      const internal::CheckInRequest& request, absl::Duration timeout,
      const std::stop_token& cancel = {});
  absl::StatusOr<internal::RelayReply> Relay(
      const internal::WorkerRelayRequest& request);

  // Ends the relay calls under way, whose connection may be dead.
  void Reset();

 private:
  client::Connection& connection_;
  std::mutex mutex_;
  std::stop_source relay_calls_;
};

// Whether a call that has failed so may succeed later.
bool IsTransient(const absl::Status& status);

// An attempt's link. It keeps trying for as long as the server is away.
class AttemptLink final : public supervisor::Link {
 public:
  // The link ends once `cancel` is requested.
  AttemptLink(ServerLine& line, const std::string& worker_id,
              const std::string& attempt_id, std::stop_token cancel);

  // Thread-safe.
  void Nudge() const;

  int nudge_fd() const override { return nudges_.get(); }
  bool TakeNudge() override;
  // Until a nudge, or at most for `limit`.
  void Pause(absl::Duration limit);

 private:
  absl::StatusOr<internal::RelayReply> Send(
      const internal::RelayRequest& request) override;

  ServerLine& line_;
  const std::stop_token cancel_;
  const os::Descriptor nudges_;
  internal::WorkerRelayRequest call_;
};

}  // namespace kriger::worker

#endif  // KRIGER_WORKER_SERVER_LINE_H_
