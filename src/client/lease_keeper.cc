#include "client/lease_keeper.h"

#include <algorithm>

namespace kriger::client {

LeaseKeeper::~LeaseKeeper() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  ending_changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void LeaseKeeper::Keep(const Lease& lease) {
  const std::lock_guard lock(mutex_);
  leases_.insert(lease);
  if (!thread_.joinable()) thread_ = std::thread(&LeaseKeeper::Run, this);
}

void LeaseKeeper::Forget(const Lease& lease) {
  const std::lock_guard lock(mutex_);
  leases_.erase(lease);
}

void LeaseKeeper::Run() {
  const absl::Duration period = length_ / 4;
  absl::Duration pause = period;
  std::unique_lock lock(mutex_);
  while (!ending_changed_.wait_for(lock, absl::ToChronoMicroseconds(pause),
                                   [this] { return ending_; })) {
    const std::set<Lease> leases = leases_;
    lock.unlock();
    const bool renewed = std::ranges::all_of(
        leases, [this](const Lease& lease) { return Renew(lease); });
    pause = renewed ? period : std::min(period / 4, absl::Seconds(1));
    lock.lock();
  }
}

bool LeaseKeeper::Renew(const Lease& lease) {
  v1::RenewLeaseRequest request;
  request.set_name(lease.first);
  request.set_attempt(lease.second);
  const absl::Status status =
      connection_
          .Call(kRenewLease, request,
                {.timeout = absl::Seconds(5), .retry = false})
          .status();
  // Any other answer is for the trial's owner to find at its next call.
  return !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status);
}

}  // namespace kriger::client
