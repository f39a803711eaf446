#ifndef KRIGER_TUNER_LAUNCH_ORDER_H_
#define KRIGER_TUNER_LAUNCH_ORDER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/time/time.h"
#include "tuner/launch_committer.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Which study may launch next, in one round of launches. The caller holds no
// study's lock.
class LaunchOrder {
 public:
  // Attempts that `committer` holds count as running trials.
  LaunchOrder(const std::vector<std::shared_ptr<LiveStudy>>& studies,
              const LaunchCommitter& committer);

  // The study with the fewest running trials, and of equals the one that has
  // waited longest. Null once all have been dropped.
  std::shared_ptr<LiveStudy> Next() const;

  // Takes out a study that cannot launch now.
  void Drop(const std::shared_ptr<LiveStudy>& study, bool lacks_room);

  // Whether the study should leave room to an idle one that needs more and has
  // waited longer. Otherwise each GPU that came free would be taken at once,
  // and a trial that needs two would never start.
  bool MustYield(LiveStudy& study) const;

 private:
  struct Entry {
    std::shared_ptr<LiveStudy> study;
    // Before this round.
    absl::Time last_launch;
    v1::Resources needs;
  };

  int64_t CountRunning(LiveStudy& study) const;

  const LaunchCommitter& committer_;
  std::vector<Entry> open_;
  std::vector<Entry> starved_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_LAUNCH_ORDER_H_
