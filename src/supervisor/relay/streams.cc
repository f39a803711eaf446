#include "supervisor/relay/streams.h"

#include <sys/eventfd.h>

#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "os/files.h"
#include "supervisor/relay/frames.h"

namespace kriger::supervisor {
namespace {

using internal::RelayFrame;

// Whether the reply leaves the far end nothing to do.
absl::StatusOr<bool> Answer(const internal::RelayRequest& request, Depot& depot,
                            Frames& frames) {
  absl::StatusOr<internal::RelayReply> reply = depot.Answer(request);
  if (!reply.ok()) return absl::UnavailableError(reply.status().message());
  const bool is_last = reply->is_complete() || reply->is_dismissed();
  RelayFrame frame;
  *frame.mutable_reply() = *std::move(reply);
  frames.ExpectAnswer();
  RETURN_IF_ERROR(frames.Write(frame));
  return is_last;
}

}  // namespace

absl::Status ServeDepot(Depot& depot, const Streams& streams) {
  const os::Descriptor nudges(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!nudges.valid()) {
    return absl::UnavailableError("the server has too many open files");
  }
  const Depot::Listener listener(depot,
                                 [&nudges] { eventfd_write(nudges.get(), 1); });
  Frames frames(streams);
  // One is enough until the far end asks, so nudges never fill the stream. It
  // will ask first in any case.
  bool may_nudge = false;
  bool is_done = false;
  while (true) {
    RETURN_IF_ERROR(frames.AwaitInput(may_nudge ? nudges.get() : -1));
    absl::StatusOr<std::optional<RelayFrame>> read = frames.TryRead();
    if (!read.ok()) return is_done ? absl::OkStatus() : read.status();
    const RelayFrame frame = std::move(*read).value_or(RelayFrame());
    if (frame.has_farewell()) return absl::OkStatus();
    eventfd_t count = 0;
    if (frame.has_request()) {
      eventfd_read(nudges.get(), &count);
      ASSIGN_OR_RETURN(is_done, Answer(frame.request(), depot, frames));
      may_nudge = true;
    } else if (may_nudge && eventfd_read(nudges.get(), &count) == 0) {
      RelayFrame nudge;
      nudge.set_nudge(true);
      RETURN_IF_ERROR(frames.Write(nudge));
      may_nudge = false;
    }
  }
}

}  // namespace kriger::supervisor
