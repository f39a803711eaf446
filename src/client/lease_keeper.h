#ifndef KRIGER_CLIENT_LEASE_KEEPER_H_
#define KRIGER_CLIENT_LEASE_KEEPER_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "absl/time/time.h"
#include "client/connection.h"

namespace kriger::client {

// Renews the leases of a client's trials on a thread of its own. Thread-safe.
class LeaseKeeper {
 public:
  // A trial's name and the number of the attempt that holds it.
  using Lease = std::pair<std::string, int32_t>;

  LeaseKeeper(Connection& connection, absl::Duration length)
      : connection_(connection), length_(length) {}
  ~LeaseKeeper();

  absl::Duration length() const { return length_; }

  void Keep(const Lease& lease);
  void Forget(const Lease& lease);

 private:
  void Run();
  // False when the server could not be reached.
  bool Renew(const Lease& lease);

  Connection& connection_;
  const absl::Duration length_;
  std::mutex mutex_;
  std::condition_variable ending_changed_;
  bool ending_ = false;
  std::set<Lease> leases_;
  std::thread thread_;
};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_LEASE_KEEPER_H_
