#ifndef KRIGER_SUPERVISOR_INBOX_H_
#define KRIGER_SUPERVISOR_INBOX_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/files.h"
#include "os/folder.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/lease.h"

namespace kriger::supervisor {

inline constexpr absl::Duration kNever = absl::InfiniteDuration();
// For what no event announces.
inline constexpr absl::Duration kFastTick = absl::Milliseconds(100);

// What reaches a supervisor from outside: stop orders, signals and the renewals
// of its lease. All its waiting is done here. Times are readings of os::Uptime.
class Inbox {
 public:
  // Call it before claiming the attempt: from then on others may send signals.
  static void BlockSignals();

  explicit Inbox(const AttemptFolder& folder) : folder_(folder) {}

  // With `has_notes`, a new note ends a wait too.
  absl::Status Open(bool has_notes);

  void HoldLease(Lease lease) { lease_ = std::move(lease); }

  bool is_on_network() const { return is_on_network_; }

  // Sleeps until something happens or one of `fds` is readable, or until
  // `deadline` or the next tick.
  void Wait(absl::Duration deadline, const std::vector<int>& fds = {});

  // When the earliest stop order falls due.
  absl::Duration stop_at() const { return stop_at_; }

  // When no process may be left, whatever the grace period.
  absl::Duration kill_at() const { return lease_ ? lease_->kill_at() : kNever; }

  // Whether a signal has told the supervisor itself to end.
  bool signalled() const { return received_signal_ != 0; }
  // When the first was read.
  absl::Duration signalled_at() const { return signalled_at_; }

  // Forgets the orders and the signal so far, and takes no further orders.
  void IgnoreOrders();

  // Why the attempt must end now, if it must.
  std::optional<internal::Exit> Interruption(
      absl::Duration timeout_at = kNever);

  // The LOST that a signal means.
  internal::Exit Lost() const;

 private:
  void ReadSignals();
  void ReadStopOrders();
  void StopAfter(absl::Duration delay);

  const AttemptFolder& folder_;
  os::Descriptor signals_;
  os::FolderWatch watch_;
  absl::Duration tick_ = kFastTick;
  absl::Duration orders_read_at_;
  absl::Duration stop_at_ = kNever;
  bool takes_orders_ = true;
  int received_signal_ = 0;
  absl::Duration signalled_at_ = kNever;
  std::optional<Lease> lease_;
  bool is_on_network_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_INBOX_H_
