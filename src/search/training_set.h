// The results that the model learns from, as its inputs and targets.

#ifndef KRIGER_SEARCH_TRAINING_SET_H_
#define KRIGER_SEARCH_TRAINING_SET_H_

#include <cstdint>
#include <span>
#include <vector>

#include "gp/fit.h"
#include "search/encoding.h"
#include "search/history.h"

namespace kriger::search {

// At most `limit` of the first `count` results, as ascending indices: the best,
// the neighbours of the very best, and an even sample of the others. That keeps
// detail where the search is and an outline of the rest, at a bounded cost.
std::vector<int> SelectResults(const Encoding& encoding, const History& history,
                               int64_t count, int limit);

class TrainingSet {
 public:
  explicit TrainingSet(const Encoding& encoding) : encoding_(encoding) {}

  // Takes these of the history's results, encoding only the rows that changed.
  // Returns false if their outcomes do not differ.
  //
  // Each row's noise is judged on the scale of the first `settled` alone. Later
  // results then change no earlier row's noise, and the model keeps its factor.
  bool Assign(const History& history, std::span<const int> selection,
              size_t settled);

  // Every result, with the target 1 if it gave a value and -1 if it failed or
  // diverged, and the same rows as units.
  const gp::Dataset& survival() const { return survival_; }
  const std::vector<Units>& units() const { return units_; }

  // The results that the objective's model sees, and their rows in survival().
  // Failures are left out once a few trials have worked: as bad values they
  // would make a cliff, and hide a good region that lies right beside them.
  const gp::Dataset& objective() const { return objective_; }
  const std::vector<int>& objective_rows() const { return objective_rows_; }
  // The inputs that were left out.
  const std::vector<double>& failed_inputs() const { return failed_inputs_; }

  // Whether a row of objective() is a final score, so may be the one to beat.
  bool IsScored(size_t row) const { return scored_[row]; }

 private:
  void EncodeInputs(const History& history, std::span<const int> selection);
  void AssignNoise(size_t settled);
  void CapStoppedTrials();

  const Encoding& encoding_;
  std::vector<uint64_t> fingerprints_;
  std::vector<Units> units_;
  gp::Dataset survival_;
  gp::Dataset objective_;
  std::vector<int> objective_rows_;
  std::vector<double> failed_inputs_;
  std::vector<bool> scored_;
  // The trial of each row of `objective_`.
  std::vector<const Observation*> trials_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_TRAINING_SET_H_
