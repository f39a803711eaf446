// What a trial is worth to a study with several objectives, or with limits.

#ifndef KRIGER_SEARCH_GOAL_MODELS_H_
#define KRIGER_SEARCH_GOAL_MODELS_H_

#include <deque>
#include <span>
#include <vector>

#include "gp/acquisition.h"
#include "gp/hypervolume.h"
#include "search/appetite.h"
#include "search/goals.h"
#include "search/surrogate.h"

namespace kriger::search {

// The arguments must outlive it.
class GoalModels {
 public:
  // `models` has one for each objective, and then one for each limit.
  GoalModels(const Encoding& encoding, const Goals& goals,
             std::vector<Surrogate*> models);

  // Follows an Update of the models. Returns whether they can guide a search.
  bool Update(const History& history);

  // Adds the expected gain on the feasible trials, if there are any, and the
  // chance of keeping each limit. The models are conditioned on `pending`.
  void AddTerms(std::span<const double> pending, const Appetite& appetite,
                Random& random, gp::WeightedSum& acquisition);

  // The best trials: the Pareto front first, or else the nearest to feasible.
  const std::vector<Units>& leaders() const { return leaders_; }
  // How many of them are on that front.
  size_t front() const { return front_; }
  // The model whose lengthscales scale the search.
  const Surrogate& guide() const {
    return objectives_.empty() ? *limits_.front().model : *objectives_.front();
  }

 private:
  // In the model's targets.
  struct Band {
    Surrogate* model;
    double low;
    double high;
  };

  // For each feasible leader, and each pending point that is expected to be
  // feasible, the target to beat in each objective.
  std::vector<std::vector<double>> TargetsToBeat(
      std::span<const double> pending) const;
  gp::PosteriorScore& NewScore(Surrogate& model);

  const Encoding& encoding_;
  const Goals& goals_;
  std::vector<Surrogate*> models_;

  // Those whose results differ, and so have a model.
  std::vector<Surrogate*> objectives_;
  std::vector<Band> limits_;
  std::vector<Units> leaders_;
  size_t front_ = 0;
  std::vector<const Observation*> feasible_;
  std::vector<double> feasible_features_;

  gp::HypervolumeGain hypervolume_;
  std::deque<gp::PosteriorScore> scores_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_GOAL_MODELS_H_
