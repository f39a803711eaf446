#include "worker/sweeper.h"

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

namespace kriger::worker {
namespace {

// How far each attempt's journal has been read.
using Offsets = std::map<std::string, int64_t>;

// A poll kills the survivors once it has reached the end of their journal.
Offsets Sweep(executor::Executor& executor, Offsets& earlier) {
  Offsets offsets;
  for (const std::string& id : executor.Attempts()) {
    int64_t& offset = offsets[id] = earlier[id];
    while (true) {
      const auto progress = executor.Poll(id, offset);
      if (!progress.ok() || progress->next_offset == offset) break;
      offset = progress->next_offset;
    }
  }
  return offsets;
}

}  // namespace

std::jthread StartSweeper(executor::Executor& executor, absl::Duration lease) {
  const auto interval =
      absl::ToChronoNanoseconds(std::min(lease / 20, absl::Seconds(1)));
  return std::jthread([&executor, interval](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    Offsets offsets;
    while (!stop.stop_requested()) {
      offsets = Sweep(executor, offsets);
      stopped.wait_for(lock, stop, interval, [] { return false; });
    }
  });
}

}  // namespace kriger::worker
