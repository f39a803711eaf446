#include "supervisor/relay/link.h"

#include <algorithm>

#include "os/clock.h"

namespace kriger::supervisor {
namespace {

constexpr int64_t kLeastPortionBytes = int64_t{64} << 10;
constexpr int64_t kMostPortionBytes = int64_t{4} << 20;
constexpr absl::Duration kQuickAnswer = absl::Milliseconds(500);
constexpr absl::Duration kSlowAnswer = absl::Milliseconds(1500);

}  // namespace

absl::StatusOr<internal::RelayReply> Link::Ask(
    internal::RelayRequest& request) {
  request.set_replica(replica_);
  request.set_courier(id_);
  request.set_serial(++serial_);
  const absl::Duration start = os::Uptime();
  absl::StatusOr<internal::RelayReply> reply = Send(request);
  if (!reply.ok()) return absl::CancelledError(reply.status().message());
  if (reply->is_dismissed()) {
    return absl::AbortedError("the server no longer wants this attempt");
  }
  const absl::Duration time = os::Uptime() - start;
  const auto bytes =
      static_cast<int64_t>(request.ByteSizeLong() + reply->ByteSizeLong());
  if (time > kSlowAnswer) {
    portion_bytes_ = std::max(portion_bytes_ / 2, kLeastPortionBytes);
  } else if (time < kQuickAnswer && bytes > portion_bytes_ / 2) {
    portion_bytes_ = std::min(portion_bytes_ * 2, kMostPortionBytes);
  }
  return reply;
}

}  // namespace kriger::supervisor
