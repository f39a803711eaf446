#ifndef KRIGER_WORKER_FOREMAN_H_
#define KRIGER_WORKER_FOREMAN_H_

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kriger/internal/workers.pb.h"
#include "worker/errand.h"

namespace kriger::worker {

// Checks in with the server, keeps the leases, and has an errand for each
// attempt.
class Foreman {
 public:
  // It sets the workshop's `on_end`. `address` is for messages.
  Foreman(Workshop workshop, std::string address);
  ~Foreman();

  // Returns once it has been urged to end and has no errand left.
  absl::Status Run();

  // Moves it on to the next Mood. Thread-safe.
  void Urge();

 private:
  enum class Mood { kWorking, kDraining, kGivingBack, kLeaving };
  using Lock = std::unique_lock<std::mutex>;

  // These need the lock.
  void TakeUpLeftovers();
  void Reap();
  std::string Refusal();
  internal::CheckInRequest MakeRequest();
  absl::Status CheckIn(const std::stop_token& cancel, Lock& lock);
  void Follow(const internal::CheckInResponse& response, bool takes_new,
              bool is_prompt);
  void NoteAbsence(const absl::Status& status, Lock& lock);

  // Has the check-in under way repeated with fresh news. Errands call it too,
  // so it has a lock of its own.
  void Interrupt();
  std::stop_token WatchForInterruption();

  Workshop workshop_;
  const std::string address_;
  const absl::Duration lease_;
  std::atomic<bool> is_urged_ = false;
  std::mutex check_in_mutex_;
  std::stop_source check_in_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Mood mood_ = Mood::kWorking;
  // Unset before the first check-in.
  std::optional<bool> is_connected_;
  std::string refusal_;
  // Readings of os::Uptime.
  absl::Duration renewed_at_ = -absl::InfiniteDuration();
  absl::Duration rests_until_ = -absl::InfiniteDuration();
  // By attempt id.
  std::map<std::string, std::unique_ptr<Errand>> errands_;
};

}  // namespace kriger::worker

#endif  // KRIGER_WORKER_FOREMAN_H_
