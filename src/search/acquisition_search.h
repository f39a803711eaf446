// Finds the point where an acquisition function is highest.

#ifndef KRIGER_SEARCH_ACQUISITION_SEARCH_H_
#define KRIGER_SEARCH_ACQUISITION_SEARCH_H_

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "gp/acquisition.h"
#include "search/encoding.h"
#include "search/moves.h"

namespace kriger::search {

// Scores candidates all over the space and around the best trials, breeds from
// a few distinct leaders, and polishes the best: by L-BFGS in the continuous
// parameters, and by trying other values of the discrete ones.
class AcquisitionSearch {
 public:
  struct Problem {
    gp::Acquisition& acquisition;
    // Says how finely each parameter matters.
    const gp::Kernel& kernel;
    Moves& moves;
    Random& random;
    // The trials to search around, and the indices of the best among them, best
    // first.
    std::span<const Units> trials;
    std::span<const int> best_trials;
    // How many calls of Next may follow.
    size_t followers = 0;
    // Whether a candidate may be suggested. Asked only of would-be leaders.
    std::function<bool(const Units&, std::span<const double> features)> admits;
    // If set, moves a candidate to where it is allowed, or returns false.
    std::function<bool(Units&)> repair = nullptr;
    // For a function with many peaks or sharp ridges, such as a hypervolume's
    // or one with limits: more candidates, and more of them polished for
    // longer.
    bool is_rugged = false;
  };

  explicit AcquisitionSearch(const Encoding& encoding) : encoding_(encoding) {}

  // The best candidate that was admitted, if any was.
  std::optional<Units> Run(const Problem& problem);

  // The best of the leaders that the latest Run has left, for an acquisition
  // that has changed a little since. It costs a tenth as much.
  std::optional<Units> Next(const Problem& problem);

  // The best of a few random changes to one or two parameters of the best
  // trial.
  std::optional<Units> Tinker(const Problem& problem);

 private:
  struct Leader {
    Candidate candidate;
    std::vector<double> features;
    double score = 0;
  };

  // Scores `features_` into `scores_`, and puts them in `order_`, best first.
  void Rank(const Problem& problem, size_t count);
  void EncodePool(const Problem& problem);
  void Scatter(const Problem& problem);
  void Breed(const Problem& problem, double scale);
  void Polish(const Problem& problem, Candidate candidate);
  void ClimbContinuous(const Problem& problem, Candidate& candidate);
  // Makes the best change of one discrete value, if any is a gain.
  bool SweepDiscrete(const Problem& problem, Candidate& candidate);

  // A place in the pool, which may still hold an earlier candidate.
  Candidate& AddToPool();
  // Empties the pool into the leaders. Returns the index of its best candidate.
  size_t ScorePool(const Problem& problem);
  void Offer(const Problem& problem, size_t index);

  const Encoding& encoding_;
  // Best first.
  std::vector<Leader> leaders_;
  size_t most_leaders_ = 0;
  // Kept between runs, so that candidates cost no allocations.
  std::vector<Candidate> pool_;
  size_t pool_size_ = 0;
  // Those of the pool that could not be repaired.
  std::vector<size_t> broken_;
  std::vector<double> features_;
  std::vector<double> scores_;
  std::vector<size_t> order_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_ACQUISITION_SEARCH_H_
