#ifndef KRIGER_SUPERVISOR_RELAY_FRAMES_H_
#define KRIGER_SUPERVISOR_RELAY_FRAMES_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/relay.pb.h"
#include "supervisor/relay/link.h"
#include "supervisor/relay/streams.h"

namespace kriger::supervisor {

// One end of a pair of streams. Its errors are those of ServeDepot.
class Frames {
 public:
  explicit Frames(const Streams& streams);

  int input() const { return streams_.from_peer; }

  absl::Status Write(const internal::RelayFrame& frame);

  // The next frame, if it has arrived.
  absl::StatusOr<std::optional<internal::RelayFrame>> TryRead();

  // Returns when there is more to read, or `other` is readable.
  absl::Status AwaitInput(int other = -1);

  // The peer's silence counts from now.
  void ExpectAnswer();

 private:
  // Those of the next frame's, with its length.
  absl::StatusOr<size_t> BytesMissing() const;
  absl::Status Await(int fd, int16_t events, int other);

  const Streams streams_;
  std::string received_;
  absl::Duration last_progress_;
};

// The far end of ServeDepot.
class StreamLink final : public Link {
 public:
  StreamLink(const Streams& streams, int replica)
      : Link(replica), frames_(streams) {}

  int nudge_fd() const override { return frames_.input(); }
  bool TakeNudge() override;

  // Says that the work is done, and gives the near end a moment to hear it.
  void Farewell();

 private:
  absl::StatusOr<internal::RelayReply> Send(
      const internal::RelayRequest& request) override;

  Frames frames_;
  bool is_nudged_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_FRAMES_H_
