// How a process shows other machines that it lives: it keeps touching a file.

#ifndef KRIGER_OS_PULSE_H_
#define KRIGER_OS_PULSE_H_

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace kriger::os {

inline constexpr absl::Duration kBeatInterval = absl::Seconds(2);
// A file that has not been touched for this long may be a dead process's.
inline constexpr absl::Duration kLongestSilence = absl::Seconds(60);

// Sets the file's time to the present. NOT_FOUND if it has been removed, by any
// machine.
absl::Status Touch(const std::string& path);

// Calls `beat` at every interval while it lives, on a thread that takes no
// signals.
class Pulse {
 public:
  explicit Pulse(std::function<void()> beat);

 private:
  std::jthread thread_;
};

// Judges one file's pulse from repeated looks at it.
class PulseWatch {
 public:
  enum class Verdict {
    kBeating,
    // Its time is old, but clocks differ and file servers pause: look again.
    kDoubtful,
    kStopped,
  };

  // A missing file has stopped.
  Verdict Look(const std::string& path);

 private:
  std::optional<absl::Time> touched_;
  // By Uptime, when `touched_` was first seen.
  absl::Duration seen_since_;
};

}  // namespace kriger::os

#endif  // KRIGER_OS_PULSE_H_
