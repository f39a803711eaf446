// What the searchers share: the history, the default point, seeds and batches.

#ifndef KRIGER_SEARCH_SEQUENTIAL_SEARCHER_H_
#define KRIGER_SEARCH_SEQUENTIAL_SEARCHER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/allowed_sampler.h"
#include "search/history.h"
#include "search/random.h"
#include "search/searcher.h"
#include "study/search_space.h"

namespace kriger::search {

// Chooses one point at a time, each seeded by its trial's id and with the
// earlier ones pending.
class SequentialSearcher : public Searcher {
 public:
  explicit SequentialSearcher(const v1::HyperparameterSpec& spec);

  void Observe(const Observation& observation) final;
  void Forget(int64_t trial_id) final { history_.Forget(trial_id); }
  std::vector<Point> Suggest(const SuggestRequest& request) final;
  std::string SaveState() const override { return ""; }

 protected:
  // Called once for each Suggest, before any point of the batch is pending.
  virtual void BeginBatch(const SuggestRequest& /*request*/) {}
  // An allowed point that is not in the history, or none if the space is used
  // up.
  virtual std::optional<Point> Next(Random& random) = 0;

  const SearchSpace& space() const { return space_; }
  const History& history() const { return history_; }
  AllowedSampler& sampler() { return sampler_; }
  bool is_time_aware() const { return is_time_aware_; }
  bool has_defaults() const { return defaults_.has_value(); }
  uint64_t seed() const { return seed_; }
  // How many more trials the study may make, the next one included.
  int64_t remaining_trials() const { return remaining_trials_; }

 private:
  SearchSpace space_;
  uint64_t seed_;
  bool is_time_aware_;
  AllowedSampler sampler_;
  // Set if the user gave any defaultValue, and a point like that is allowed.
  std::optional<Point> defaults_;
  History history_;
  int64_t remaining_trials_ = 1;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_SEQUENTIAL_SEARCHER_H_
