#include "tuner/launch_order.h"

#include <algorithm>
#include <utility>

#include "study/executors.h"

namespace kriger::tuner {
namespace {

bool NeedsMore(const v1::Resources& large, const v1::Resources& small) {
  return (small.gpus() > 0 && large.gpus() > small.gpus()) ||
         (small.memory_bytes() > 0 &&
          large.memory_bytes() > small.memory_bytes());
}

}  // namespace

LaunchOrder::LaunchOrder(const std::vector<std::shared_ptr<LiveStudy>>& studies,
                         const LaunchCommitter& committer)
    : committer_(committer) {
  for (const auto& study : studies) {
    const auto lock = study->Lock();
    // Only trials on this machine compete for its room.
    const v1::JobSpec& job = study->config().job();
    const bool runs_here =
        RunsLocally(job) || job.executor().type() == "container";
    open_.push_back({study, study->last_launch(),
                     runs_here ? job.resources() : v1::Resources()});
  }
}

int64_t LaunchOrder::CountRunning(LiveStudy& study) const {
  const auto lock = study.Lock();
  return std::ssize(study.launched()) + committer_.Reserved(study);
}

std::shared_ptr<LiveStudy> LaunchOrder::Next() const {
  const auto next =
      std::ranges::min_element(open_, {}, [this](const Entry& entry) {
        return std::pair(CountRunning(*entry.study), entry.last_launch);
      });
  return next == open_.end() ? nullptr : next->study;
}

void LaunchOrder::Drop(const std::shared_ptr<LiveStudy>& study,
                       bool lacks_room) {
  const auto entry = std::ranges::find(open_, study, &Entry::study);
  if (lacks_room && CountRunning(*study) == 0) starved_.push_back(*entry);
  open_.erase(entry);
}

bool LaunchOrder::MustYield(LiveStudy& study) const {
  const Entry& own = *std::ranges::find_if(
      open_, [&](const Entry& entry) { return entry.study.get() == &study; });
  return std::ranges::any_of(starved_, [&](const Entry& other) {
    return other.last_launch < own.last_launch &&
           NeedsMore(other.needs, own.needs);
  });
}

}  // namespace kriger::tuner
