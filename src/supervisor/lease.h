#ifndef KRIGER_SUPERVISOR_LEASE_H_
#define KRIGER_SUPERVISOR_LEASE_H_

#include <sys/types.h>

#include <string>
#include <utility>

#include "absl/time/time.h"

namespace kriger::supervisor {

// How long the attempt may run on. Once its lease has run out the server gives
// the trial to another machine, so by then nothing of it may be left here.
class Lease {
 public:
  // It begins now, and again whenever the file `note` is replaced.
  Lease(std::string note, absl::Duration length, absl::Duration grace_period);

  // Looks for a renewal.
  void Look();

  // Readings of os::Uptime, as of the last look.
  absl::Duration terminate_at() const { return kill_at_ - grace_period_; }
  absl::Duration kill_at() const { return kill_at_; }

 private:
  std::string note_;
  // Less the time that it takes to kill.
  absl::Duration length_;
  absl::Duration grace_period_;
  std::pair<ino_t, absl::Time> version_;
  // By a clock that runs while the machine sleeps, as the server's does.
  absl::Duration renewed_at_;
  absl::Duration looked_at_;
  absl::Duration kill_at_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_LEASE_H_
