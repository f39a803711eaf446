#include "tuner/report_queue.h"

#include <utility>

namespace kriger::tuner {

void ReportQueue::Submit(int64_t study_key, ReportCall call,
                         const Handler& handle) {
  std::unique_lock lock(mutex_);
  const auto [entry, is_first] = waiting_.try_emplace(study_key);
  entry->second.push_back(std::move(call));
  if (!is_first) return;
  while (!entry->second.empty()) {
    const std::vector<ReportCall> calls = std::exchange(entry->second, {});
    lock.unlock();
    handle(calls);
    lock.lock();
  }
  waiting_.erase(entry);
}

}  // namespace kriger::tuner
