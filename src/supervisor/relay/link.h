#ifndef KRIGER_SUPERVISOR_RELAY_LINK_H_
#define KRIGER_SUPERVISOR_RELAY_LINK_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/relay.pb.h"
#include "os/entropy.h"

namespace kriger::supervisor {

// The longest that a far end stays silent.
inline constexpr absl::Duration kHeartbeat = absl::Seconds(5);

// A far end's way to its depot. One thread uses it.
class Link {
 public:
  explicit Link(int replica) : replica_(replica) {}
  virtual ~Link() = default;

  int replica() const { return replica_; }

  // Fills in who asks. CANCELLED if the link is of no more use, and ABORTED if
  // the attempt is dismissed.
  absl::StatusOr<internal::RelayReply> Ask(internal::RelayRequest& request);

  // How many bytes of files to move at once. It follows the link's speed, so
  // that metrics never wait long behind them.
  int64_t portion_bytes() const { return portion_bytes_; }

  // Readable when TakeNudge may have news.
  virtual int nudge_fd() const = 0;
  // Whether it is time to ask, since a nudge has come or the link has ended.
  virtual bool TakeNudge() = 0;

 private:
  virtual absl::StatusOr<internal::RelayReply> Send(
      const internal::RelayRequest& request) = 0;

  const int replica_;
  const uint64_t id_ = os::RandomBits();
  int64_t serial_ = 0;
  int64_t portion_bytes_ = int64_t{256} << 10;
};

// Whether this is one of Link::Ask's errors.
inline bool IsCutOff(const absl::Status& status) {
  return absl::IsCancelled(status) || absl::IsAborted(status);
}

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_LINK_H_
