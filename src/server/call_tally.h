#ifndef KRIGER_SERVER_CALL_TALLY_H_
#define KRIGER_SERVER_CALL_TALLY_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"

namespace kriger::server {

// How the calls of one RPC have ended, and how long they took. Thread-safe.
struct CallTally {
  using Clock = std::chrono::steady_clock;
  using Count = std::atomic<int64_t>;

  // In seconds. The last bucket has no bound.
  static constexpr std::array kBounds = {0.001, 0.003, 0.01, 0.03, 0.1,
                                         0.3,   1.0,   3.0,  10.0};

  void Add(absl::StatusCode code, Clock::time_point start) {
    const std::chrono::nanoseconds time = Clock::now() - start;
    const double seconds = std::chrono::duration<double>(time).count();
    ++by_code[std::min(static_cast<size_t>(code), by_code.size() - 1)];
    ++buckets[std::ranges::lower_bound(kBounds, seconds) - kBounds.begin()];
    nanoseconds += time.count();
  }

  std::array<Count, static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1>
      by_code{};
  std::array<Count, kBounds.size() + 1> buckets{};
  Count nanoseconds = 0;
};

// By "SERVICE.METHOD". None is added once calls are taken.
using CallTallies = std::map<std::string, CallTally>;

}  // namespace kriger::server

#endif  // KRIGER_SERVER_CALL_TALLY_H_
