#ifndef KRIGER_SEARCH_DEFAULT_PRIOR_H_
#define KRIGER_SEARCH_DEFAULT_PRIOR_H_

#include <span>
#include <vector>

#include "gp/acquisition.h"
#include "search/encoding.h"

namespace kriger::search {

// The logarithm of a belief that the best point lies near the user's
// `defaultValue`s. Its tails are heavy, so that results can overrule it.
class DefaultPrior final : public gp::Acquisition {
 public:
  explicit DefaultPrior(const Encoding& encoding);

  bool empty() const { return beliefs_.empty(); }

  void Score(std::span<const double> points, std::span<double> scores) override;
  double ScoreWithGradient(std::span<const double> point,
                           std::span<double> gradient) override;

 private:
  struct Belief {
    int column;
    double feature;
  };

  const gp::Layout& layout_;
  std::vector<Belief> beliefs_;
  std::vector<double> unused_gradient_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_DEFAULT_PRIOR_H_
