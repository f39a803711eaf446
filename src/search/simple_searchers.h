// Random search and grid search, which need no model.

#ifndef KRIGER_SEARCH_SIMPLE_SEARCHERS_H_
#define KRIGER_SEARCH_SIMPLE_SEARCHERS_H_

#include <cstdint>
#include <optional>

#include "search/sequential_searcher.h"

namespace kriger::search {

class RandomSearcher final : public SequentialSearcher {
 public:
  using SequentialSearcher::SequentialSearcher;

 private:
  std::optional<Point> Next(Random& random) override {
    return sampler().Untried(history(), random);
  }
};

// Suggests the first allowed, untried point in the order of Advance.
class GridSearcher final : public SequentialSearcher {
 public:
  using SequentialSearcher::SequentialSearcher;

 private:
  void BeginBatch(const SuggestRequest& request) override;
  std::optional<Point> Next(Random& random) override;
  void SkipTried(std::optional<Point>& point);

  // Where the walk resumes, for as long as no point is forgotten.
  int64_t removals_ = -1;
  std::optional<Point> first_unobserved_;
  // Also past the present batch, which may never be observed.
  std::optional<Point> cursor_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_SIMPLE_SEARCHERS_H_
