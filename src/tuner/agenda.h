#ifndef KRIGER_TUNER_AGENDA_H_
#define KRIGER_TUNER_AGENDA_H_

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// What the scheduler has to look at, and when. Thread-safe, and it may be
// called with any lock held.
class Agenda {
 public:
  struct Work {
    // In the order of their creation.
    std::vector<std::shared_ptr<LiveStudy>> studies;
    std::set<std::string> attempt_ids;
  };

  // Of several times for one study, the earliest counts.
  void AddStudy(const std::shared_ptr<LiveStudy>& study,
                absl::Time when = absl::InfinitePast());
  void AddAttempt(const std::string& attempt_id);

  // Sleeps until there is work. Gives nothing once closed.
  std::optional<Work> Take();
  void Close();

 private:
  struct Visit {
    std::weak_ptr<LiveStudy> study;
    absl::Time when = absl::InfiniteFuture();
  };

  std::mutex mutex_;
  std::condition_variable added_;
  std::map<int64_t, Visit> visits_;
  std::set<std::string> attempt_ids_;
  bool closed_ = false;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_AGENDA_H_
