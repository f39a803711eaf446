#ifndef KRIGER_SERVER_LIFETIME_H_
#define KRIGER_SERVER_LIFETIME_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "os/files.h"

namespace kriger::server {

// Decides when the server ends. Thread-safe.
class Lifetime {
 public:
  // Takes over SIGTERM and SIGINT, which must be done before any thread starts.
  static absl::StatusOr<std::unique_ptr<Lifetime>> Create();

  // Marks a call as under way for as long as it lives.
  class Call {
   public:
    explicit Call(Lifetime& lifetime);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Lifetime& lifetime_;
  };

  void RequestEnd();
  // Idleness does not end the server before `time`, which replaces the last.
  void StayUntil(absl::Time time) { stay_nanos_ = absl::ToUnixNanos(time); }
  // Returns when no call is under way, or after `timeout`.
  void AwaitCalls(absl::Duration timeout) const;

  // Sleeps until a signal, a request, or `idle_exit` without a call or work.
  // Returns which it was, in words.
  std::string AwaitEnd(absl::Duration idle_exit,
                       const std::function<bool()>& has_work);

 private:
  Lifetime() = default;

  os::Descriptor signals_;
  os::Descriptor requests_;
  std::atomic<int> calls_ = 0;
  std::atomic<int64_t> last_busy_nanos_ = 0;
  std::atomic<int64_t> stay_nanos_ = 0;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_LIFETIME_H_
