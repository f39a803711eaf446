#include "supervisor/lease.h"

#include <algorithm>
#include <ctime>
#include <optional>

#include "absl/time/clock.h"
#include "os/clock.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {

Lease::Lease(std::string note, absl::Duration length,
             absl::Duration grace_period)
    : note_(std::move(note)),
      length_(length - std::min(length / 10, absl::Seconds(1))),
      // A longer one would end trials whose renewal is merely late.
      grace_period_(std::min(grace_period, length / 4)),
      renewed_at_(os::SinceBoot()),
      looked_at_(renewed_at_) {
  Look();
}

void Lease::Look() {
  const absl::Duration now = os::SinceBoot();
  if (const std::optional<struct stat> info = Inspect(note_)) {
    const std::pair version(info->st_ino,
                            absl::TimeFromTimespec(info->st_mtim));
    if (std::exchange(version_, version) != version) {
      // The file's time may be off, but it did change since the last look.
      renewed_at_ =
          std::clamp(now - (absl::Now() - version.second), looked_at_, now);
    }
  }
  looked_at_ = now;
  kill_at_ = os::Uptime() + (renewed_at_ + length_ - now);
}

}  // namespace kriger::supervisor
