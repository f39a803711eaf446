#include "worker/server_line.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "os/clock.h"

namespace kriger::worker {
namespace {

constexpr client::Method<internal::CheckInRequest, internal::CheckInResponse>
    kCheckIn{"/kriger.internal.Workers/CheckIn"};
constexpr client::Method<internal::WorkerRelayRequest, internal::RelayReply>
    kRelay{"/kriger.internal.Workers/Relay"};

// The server may have a large folder to list, or a slow disk.
constexpr absl::Duration kRelayLimit = absl::Minutes(10);
constexpr absl::Duration kRetryInterval = absl::Seconds(1);

}  // namespace

absl::StatusOr<internal::CheckInResponse> ServerLine::CheckIn(
    const internal::CheckInRequest& request, absl::Duration timeout,
    const std::stop_token& cancel) {
  return connection_.Call(kCheckIn, request,
                          {.timeout = timeout,
                           .retry = false,
                           .start_server = false,
                           .cancel = cancel});
}

absl::StatusOr<internal::RelayReply> ServerLine::Relay(
    const internal::WorkerRelayRequest& request) {
  std::unique_lock lock(mutex_);
  const std::stop_token cancel = relay_calls_.get_token();
  lock.unlock();
  return connection_.Call(kRelay, request,
                          {.timeout = kRelayLimit,
                           .retry = false,
                           .start_server = false,
                           .cancel = cancel});
}

void ServerLine::Reset() {
  connection_.Disconnect();
  const std::lock_guard lock(mutex_);
  std::exchange(relay_calls_, {}).request_stop();
}

bool IsTransient(const absl::Status& status) {
  return !absl::IsUnauthenticated(status) &&
         !absl::IsPermissionDenied(status) && !absl::IsUnimplemented(status) &&
         !absl::IsInvalidArgument(status);
}

AttemptLink::AttemptLink(ServerLine& line, const std::string& worker_id,
                         const std::string& attempt_id, std::stop_token cancel)
    : Link(/*replica=*/0),
      line_(line),
      cancel_(std::move(cancel)),
      nudges_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  call_.set_worker_id(worker_id);
  call_.set_attempt_id(attempt_id);
}

void AttemptLink::Nudge() const { eventfd_write(nudges_.get(), 1); }

bool AttemptLink::TakeNudge() {
  eventfd_t count = 0;
  return eventfd_read(nudges_.get(), &count) == 0 || cancel_.stop_requested();
}

void AttemptLink::Pause(absl::Duration limit) {
  pollfd nudge = {nudges_.get(), POLLIN, 0};
  poll(&nudge, 1, os::PollTimeout(limit));
  TakeNudge();
}

absl::StatusOr<internal::RelayReply> AttemptLink::Send(
    const internal::RelayRequest& request) {
  *call_.mutable_request() = request;
  while (!cancel_.stop_requested()) {
    absl::StatusOr<internal::RelayReply> reply = line_.Relay(call_);
    if (reply.ok() || !IsTransient(reply.status())) return reply;
    Pause(kRetryInterval);
  }
  return absl::CancelledError("the worker is ending");
}

}  // namespace kriger::worker
