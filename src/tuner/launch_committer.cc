#include "tuner/launch_committer.h"

#include <chrono>
#include <cstddef>
#include <utility>

namespace kriger::tuner {

void LaunchCommitter::Add(const std::shared_ptr<LiveStudy>& study,
                          std::string attempt_id) {
  Work& work = work_[study->key()];
  work.study = study;
  work.waiting.push_back(std::move(attempt_id));
}

int64_t LaunchCommitter::Reserved(const LiveStudy& study) const {
  const auto found = work_.find(study.key());
  if (found == work_.end()) return 0;
  return std::ssize(found->second.waiting) + std::ssize(found->second.begun);
}

void LaunchCommitter::Begin() {
  for (auto& [key, work] : work_) {
    if (!work.begun.empty()) continue;
    work.begun = std::exchange(work.waiting, {});
    std::promise<absl::StatusOr<size_t>> promise;
    work.used = promise.get_future();
    work.thread = std::jthread([this, study = work.study, ids = work.begun,
                                used = std::move(promise)]() mutable {
      used.set_value(launcher_.Commit(*study, ids));
      agenda_.AddStudy(study);
    });
  }
}

std::vector<LaunchCommitter::Outcome> LaunchCommitter::TakeOutcomes() {
  std::vector<Outcome> outcomes;
  for (auto& [key, work] : work_) {
    if (work.begun.empty() || work.used.wait_for(std::chrono::seconds(0)) !=
                                  std::future_status::ready) {
      continue;
    }
    const absl::StatusOr<size_t> used = work.used.get();
    const auto first_unused =
        work.begun.begin() + static_cast<ptrdiff_t>(used.value_or(0));
    outcomes.push_back(
        {work.study, used.status(), {first_unused, work.begun.end()}});
    work.begun.clear();
  }
  std::erase_if(work_, [this](const auto& entry) {
    return Reserved(*entry.second.study) == 0;
  });
  return outcomes;
}

}  // namespace kriger::tuner
