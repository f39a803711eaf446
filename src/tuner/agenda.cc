#include "tuner/agenda.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

namespace kriger::tuner {

void Agenda::AddStudy(const std::shared_ptr<LiveStudy>& study,
                      absl::Time when) {
  const std::lock_guard lock(mutex_);
  if (when == absl::InfiniteFuture()) return;
  Visit& visit = visits_[study->key()];
  if (when >= visit.when) return;
  visit = {study, when};
  added_.notify_one();
}

void Agenda::AddAttempt(const std::string& attempt_id) {
  const std::lock_guard lock(mutex_);
  attempt_ids_.insert(attempt_id);
  added_.notify_one();
}

std::optional<Agenda::Work> Agenda::Take() {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    Work work{.attempt_ids = std::exchange(attempt_ids_, {})};
    const absl::Time now = absl::Now();
    absl::Time next = absl::InfiniteFuture();
    for (auto entry = visits_.begin(); entry != visits_.end();) {
      const Visit& visit = entry->second;
      if (visit.when > now) {
        next = std::min(next, visit.when);
        ++entry;
        continue;
      }
      if (auto study = visit.study.lock())
        work.studies.push_back(std::move(study));
      entry = visits_.erase(entry);
    }
    if (!work.studies.empty() || !work.attempt_ids.empty()) return work;
    if (next == absl::InfiniteFuture()) {
      added_.wait(lock);
    } else {
      added_.wait_until(lock, absl::ToChronoTime(next));
    }
  }
  return std::nullopt;
}

void Agenda::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  added_.notify_one();
}

}  // namespace kriger::tuner
