// Bayesian optimization; docs/optimizer.md describes it.

#ifndef KRIGER_SEARCH_BAYESIAN_SEARCHER_H_
#define KRIGER_SEARCH_BAYESIAN_SEARCHER_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "gp/acquisition.h"
#include "gp/backend.h"
#include "search/acquisition_search.h"
#include "search/appetite.h"
#include "search/default_prior.h"
#include "search/encoding.h"
#include "search/goal_models.h"
#include "search/goals.h"
#include "search/sequential_searcher.h"
#include "search/surrogate.h"
#include "search/time_budget.h"

namespace kriger::search {

class BayesianSearcher final : public SequentialSearcher {
 public:
  // Some parameter of `spec` has more than one value.
  BayesianSearcher(const v1::HyperparameterSpec& spec,
                   const gp::Backend& backend, const std::string& saved_state,
                   const std::vector<PastStudy>& past);

  std::string SaveState() const override;

 private:
  void BeginBatch(const SuggestRequest& request) override;
  std::optional<Point> Next(Random& random) override;

  // The model of the first objective, and of survival.
  Surrogate& first() { return models_.front(); }

  bool IsInOpening();
  // One of the first trials, unless that is taken or not allowed.
  std::optional<Point> OpeningPoint(Random& random);
  // How many of the past studies' winners the opening has.
  int64_t OpeningWinners();
  const std::vector<Point>& past_winners();
  // The first of the past studies' winners that is new here.
  std::optional<Point> PastWinner(Random& random);
  // `point` or an allowed one near it, if that is new.
  std::optional<Point> IfNew(const Point& point, Random& random);

  Appetite AppetiteFor(int64_t remaining, Random& random);
  // Returns the trial's appetite.
  Appetite AssembleAcquisition(Random& random);
  void AddPastFailures();
  std::optional<Point> MostPromisingPoint(Random& random);
  std::optional<Units> Search(const Appetite& appetite, Random& random);
  bool Repair(Units& units, Random& random);
  // An untried point far from the trials, for when the model cannot help.
  std::optional<Point> RemotePoint(Random& random);

  void EncodePending();
  bool IsClearOfPending(std::span<const double> features) const;
  std::vector<double> FeaturesOf(const Point& point) const;

  Encoding encoding_;
  Goals goals_;
  // For each objective, each limit and the speed, as far as there are any.
  std::deque<Surrogate> models_;
  // Set unless the goals are plain, and if the search is time-aware.
  std::optional<GoalModels> goal_models_;
  std::optional<TimeBudget> time_budget_;
  std::optional<std::vector<Point>> past_winners_;
  gp::PosteriorScore improvement_;
  gp::PosteriorScore survival_;
  std::optional<gp::PosteriorScore> past_survival_;
  DefaultPrior default_prior_;
  gp::WeightedSum acquisition_;
  AcquisitionSearch search_;
  bool has_model_ = false;
  // Whether the search admits only what may end in time.
  bool must_be_punctual_ = false;
  // How many points of the batch follow each search, and how many still may.
  size_t followers_ = 0;
  size_t followers_left_ = 0;
  // The features of the pending points, and how far a new one stays from them.
  std::vector<double> pending_;
  double pending_radius_ = 0;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_BAYESIAN_SEARCHER_H_
