// Spends a study's time well, by a model of what trials take.

#ifndef KRIGER_SEARCH_TIME_BUDGET_H_
#define KRIGER_SEARCH_TIME_BUDGET_H_

#include <cstdint>
#include <optional>
#include <span>

#include "gp/acquisition.h"
#include "search/history.h"
#include "search/surrogate.h"

namespace kriger::search {

class TimeBudget {
 public:
  // `speed` models Quantity::Kind::kSpeed, and must outlive this.
  TimeBudget(Surrogate& speed, int max_parallel_trials);

  // Follows an Update of the model.
  void Update(const History& history, std::optional<double> remaining_seconds);

  // What the clock means for the next trial.
  struct Plan {
    // How many more trials there is likely to be room for.
    int64_t remaining_trials = 1;
    // The acquisition is divided by the trial's seconds to this power.
    double thrift = 0;
  };
  Plan PlanFor(int64_t made, int64_t pending, int64_t remaining_trials) const;

  // Adds the reward for being quick, and the chance of ending in time. The
  // model is conditioned, if there is one.
  void AddTerms(const Plan& plan, gp::WeightedSum& acquisition);

  // Follows AddTerms. No weight would do instead: where nothing that is quick
  // enough promises a gain, the expected gain falls faster than the chance.
  bool MayEndInTime(std::span<const double> features);

 private:
  Surrogate& speed_;
  int max_parallel_trials_;
  std::optional<double> remaining_seconds_;
  // By all the trials that ended, and by each of the latest few.
  double spent_seconds_ = 0;
  double recent_seconds_ = 0;
  gp::PosteriorScore quickness_;
  gp::PosteriorScore punctuality_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_TIME_BUDGET_H_
