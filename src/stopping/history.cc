#include "stopping/history.h"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

namespace kriger::stopping {
namespace {

constexpr size_t kTrialsThatShowTheLength = 15;

}  // namespace

void History::Add(EndedTrial trial) {
  if (trial.sketch.empty()) return;
  trial.score = Bounded(trial.score);
  const EndedTrial& added = trials_.emplace_back(std::move(trial));
  if (!added.has_final_score()) return;
  ++final_scores_;
  if (best_ == nullptr || added.score > best_->score) best_ = &added;
  if (added.fate == EndedTrial::Fate::kFinished) {
    last_steps_.insert(added.end().step);
  }
  latest_final_.push_back(&added);
  if (latest_final_.size() > kTrialsThatShowTheLength) {
    latest_final_.pop_front();
  }
  MeasureLength();
}

void History::MeasureLength() {
  std::vector by_length(latest_final_.begin(), latest_final_.end());
  std::ranges::sort(by_length, {}, [](const EndedTrial* trial) {
    return std::tuple(trial->end().reports, trial->end().step, trial->id);
  });
  usual_ = by_length[(by_length.size() - 1) / 2];
  const auto agreeing = [&](Axis axis) {
    return std::ranges::count_if(by_length, [&](const EndedTrial* trial) {
      return trial->end().*axis == usual_->end().*axis;
    });
  };
  const ptrdiff_t in_reports = agreeing(&Place::reports);
  axis_ = in_reports > agreeing(&Place::step) &&
                  3 * in_reports > 2 * std::ssize(by_length)
              ? &Place::reports
              : &Place::step;
}

}  // namespace kriger::stopping
