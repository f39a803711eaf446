// The ended trials that a rule learns from, and how long a trial usually is.

#ifndef KRIGER_STOPPING_HISTORY_H_
#define KRIGER_STOPPING_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <deque>

#include "absl/container/flat_hash_set.h"
#include "stopping/sketch.h"

namespace kriger::stopping {

// No trial is compared before this share of the usual one. Stopping it sooner
// would save next to nothing, on the word of a few batches.
inline constexpr double kLeastComparedProgress = 0.01;

struct EndedTrial {
  enum class Fate {
    // It ran to its own end.
    kFinished,
    // It was stopped, but its value is final all the same.
    kLevelledOff,
    // It was stopped as hopeless, so its final value is unknown.
    kCutShort,
    kDiverged,
  };

  bool has_final_score() const {
    return fate == Fate::kFinished || fate == Fate::kLevelledOff;
  }
  const Place& end() const { return sketch.back().place; }

  int64_t id = 0;
  Fate fate = Fate::kFinished;
  // Its objective, where higher is better.
  double score = 0;
  Sketch sketch;
  // As Series::IsOftenRevised.
  bool is_often_revised = false;
};

// Its trials never move, so pointers to them stay valid.
class History {
 public:
  // A trial without a finite value is left out.
  void Add(EndedTrial trial);

  // In the order in which they ended.
  const std::deque<EndedTrial>& trials() const { return trials_; }

  // Of those with a final score: the best, and the one of median length among
  // the latest. Null while there is none.
  const EndedTrial* best() const { return best_; }
  const EndedTrial* usual() const { return usual_; }

  size_t final_scores() const { return final_scores_; }

  // Steps, unless trials end after equally many reports at different steps, as
  // they do when the batch size is tuned and each epoch is reported.
  Axis axis() const { return axis_; }

  bool HasFinishedAt(double step) const { return last_steps_.contains(step); }

 private:
  void MeasureLength();

  std::deque<EndedTrial> trials_;
  std::deque<const EndedTrial*> latest_final_;
  absl::flat_hash_set<double> last_steps_;
  size_t final_scores_ = 0;
  const EndedTrial* best_ = nullptr;
  const EndedTrial* usual_ = nullptr;
  Axis axis_ = &Place::step;
};

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_HISTORY_H_
