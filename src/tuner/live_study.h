#ifndef KRIGER_TUNER_LIVE_STUDY_H_
#define KRIGER_TUNER_LIVE_STUDY_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/v1/study.pb.h"
#include "search/searcher.h"
#include "store/store.h"
#include "study/criteria.h"
#include "study/life_cycle.h"
#include "study/measurements.h"
#include "study/objective.h"
#include "study/search_space.h"
#include "study/validation.h"
#include "tuner/referee.h"
#include "tuner/standings.h"

namespace kriger::tuner {

struct LiveTrial {
  TrialRecord record;
  // Its place in the search space, or outside it if that has been edited.
  Point point;
  bool is_inside = false;
  // Until it ends.
  Measurements measurements;
  // The study's version when this last changed.
  int64_t version = 0;
  // Reports of the objective since the script was told to stop.
  int reports_after_verdict = 0;

  // A script may report once more while it saves; after that it is not
  // listening.
  bool IgnoresVerdict() const { return reports_after_verdict >= 2; }
};

// The searcher and what it has yet to hear. Its mutex is taken before the
// study's, and makes those who add trials take turns.
struct SearchTurn {
  std::mutex mutex;
  // Null until it is needed, and after a suggestion that was not committed.
  std::unique_ptr<search::Searcher> searcher;
};

// A study in memory. It only ever shows what the store has committed: all
// changes go through a Draft, which calls Apply once they are written.
//
// Everything but key(), uid(), Lock() and search_turn() needs the lock.
class LiveStudy {
 public:
  static absl::StatusOr<std::shared_ptr<LiveStudy>> Load(store::Store& store,
                                                         int64_t key);
  LiveStudy(store::Store& store, int64_t key, store::StoredStudy stored);

  int64_t key() const { return key_; }
  const std::string& uid() const { return uid_; }
  std::unique_lock<std::mutex> Lock() { return std::unique_lock(mutex_); }
  SearchTurn& search_turn() { return search_turn_; }

  store::Store& store() const { return store_; }
  const internal::StudyRecord& record() const { return record_; }
  const std::string& name() const { return record_.study().name(); }
  v1::Study::State state() const { return record_.study().state(); }
  // Whether it had ended, and runs again for its confirmations alone.
  bool is_confirming() const {
    return record_.state_after_confirming() != v1::Study::STATE_UNSPECIFIED;
  }
  // Its state, were it not confirming.
  v1::Study::State own_state() const {
    return is_confirming() && state() == v1::Study::ACTIVE
               ? record_.state_after_confirming()
               : state();
  }
  const v1::StudyConfig& config() const { return config_; }
  const v1::HyperparameterSpec& spec() const {
    return config_.hyperparameters();
  }
  const SearchSpace& space() const { return space_; }
  const Criteria& criteria() const { return criteria_; }
  // The first, if there are several.
  const Objective& objective() const { return criteria_.objectives().front(); }
  Referee& referee() { return referee_; }
  const Referee& referee() const { return referee_; }
  const std::string& searcher_state() const { return searcher_state_; }
  bool has_command() const { return HasCommand(config_); }
  absl::Time load_time() const { return load_time_; }

  // Trial `id` is trials()[id - 1].
  const std::deque<LiveTrial>& trials() const { return trials_; }
  const LiveTrial& trial(int64_t id) const { return trials_[id - 1]; }
  absl::Status CheckTrialExists(int64_t id) const;
  // The ids of the trials in a state, without the discarded ones.
  const std::set<int64_t>& ids(v1::Trial::State state) const {
    return ids_by_state_.at(state);
  }
  // The confirmations among those.
  const std::set<int64_t>& confirmations(v1::Trial::State state) const {
    return confirmations_by_state_.at(state);
  }
  // How many of those count against maxTrials.
  int32_t Count(v1::Trial::State state) const;
  // The queued trials that may start now.
  const std::set<int64_t>& queue() const {
    return is_confirming() ? confirmations(v1::Trial::QUEUED)
                           : ids(v1::Trial::QUEUED);
  }
  // The running trials that Kriger has launched.
  const std::set<int64_t>& launched() const { return launched_; }
  absl::Time last_launch() const { return last_launch_; }
  // Null while no trial can win.
  const v1::Trial* best() const { return standings_.best(); }
  // The best trial, or with several objectives the Pareto set.
  std::vector<const v1::Trial*> Leaders() const {
    return standings_.Leaders(criteria_);
  }

  // The trials that count against maxTrials, and how many more may.
  int64_t CountedTrials() const {
    return std::ssize(trials_) - discarded_ - confirmation_count_;
  }
  int64_t RemainingTrials() const;
  bool IsSpaceUsedUp() const;
  // Whether the budget, the space and the stopping conditions allow one.
  bool MayMakeTrial() const;
  // Whether there is a queued trial, or a new one may be made.
  bool HasTrialsToGive() const;

  // As clients see them.
  v1::Study View() const;
  v1::Trial View(int64_t id) const;

  // Replays the trial's stored reports.
  absl::StatusOr<Measurements> LoadMeasurements(int64_t id) const;

  void Apply(store::Change change);

  // The trials that changed since the last call, for the searcher.
  std::set<int64_t> TakeUnobserved() { return std::exchange(unobserved_, {}); }
  // The searcher has found no untried point, whatever the count of points says.
  void MarkSpaceUsedUp() { searcher_ran_out_ = true; }
  // What an ACTIVE study waits for; it is shown, but not stored.
  void SetWaitingFor(const std::string& reason);
  const std::string& waiting_for() const { return waiting_for_; }

  // NOT_FOUND once deletion has begun.
  absl::Status CheckExists() const;
  void SetDeleted(bool deleted);

  // Rises with every change.
  int64_t version() const { return version_; }
  // Releases the lock until a change.
  void AwaitChange(std::unique_lock<std::mutex>& lock);
  // The next change, and only that one, is counted in this eventfd.
  void AddSleeper(int event_fd) { sleepers_.insert(event_fd); }
  void RemoveSleeper(int event_fd) { sleepers_.erase(event_fd); }
  void NotifyChange();

 private:
  void Reconfigure(v1::StudyConfig config);
  void Put(TrialRecord record);
  void Locate(LiveTrial& trial) const;
  // Adds a trial to the indexes (+1), or takes it out (-1).
  void Index(const LiveTrial& trial, int direction);
  void RankAll();

  store::Store& store_;
  const int64_t key_;
  const std::string uid_;
  const absl::Time load_time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<int> sleepers_;
  SearchTurn search_turn_;

  internal::StudyRecord record_;
  v1::StudyConfig config_;
  SearchSpace space_;
  Criteria criteria_;
  double points_in_space_;
  Referee referee_;
  std::string searcher_state_;

  std::deque<LiveTrial> trials_;
  std::map<v1::Trial::State, std::set<int64_t>> ids_by_state_;
  std::map<v1::Trial::State, std::set<int64_t>> confirmations_by_state_;
  std::set<int64_t> launched_;
  absl::Time last_launch_ = absl::InfinitePast();
  std::set<int64_t> unobserved_;
  // For a finite space: how many trials are at each point.
  std::map<Point, int> tried_;
  int64_t discarded_ = 0;
  // The launched trials that are still in an engine's queue.
  int32_t waiting_ = 0;
  int32_t confirmation_count_ = 0;
  int32_t infeasible_ = 0;
  Standings standings_;
  int64_t version_ = 1;
  std::string waiting_for_;
  bool searcher_ran_out_ = false;
  bool deleted_ = false;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_LIVE_STUDY_H_
