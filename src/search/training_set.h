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
  bool Assign(const History& history, std::span<const int> selection);

  const gp::Dataset& data() const { return data_; }
  const std::vector<Units>& units() const { return units_; }

  // Whether a row's score is final, so that it may be the one to beat.
  bool IsScored(size_t row) const { return scored_[row]; }

 private:
  void EncodeInputs(const History& history, std::span<const int> selection);

  const Encoding& encoding_;
  std::vector<uint64_t> fingerprints_;
  std::vector<Units> units_;
  std::vector<bool> scored_;
  gp::Dataset data_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_TRAINING_SET_H_
