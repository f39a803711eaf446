// Bayesian optimization; docs/optimizer.md describes it.

#ifndef KRIGER_SEARCH_BAYESIAN_SEARCHER_H_
#define KRIGER_SEARCH_BAYESIAN_SEARCHER_H_

#include <optional>
#include <string>
#include <vector>

#include "gp/acquisition.h"
#include "gp/backend.h"
#include "search/acquisition_search.h"
#include "search/appetite.h"
#include "search/default_prior.h"
#include "search/encoding.h"
#include "search/sequential_searcher.h"
#include "search/surrogate.h"

namespace kriger::search {

class BayesianSearcher final : public SequentialSearcher {
 public:
  // Some parameter of `spec` has more than one value.
  BayesianSearcher(const v1::HyperparameterSpec& spec,
                   const gp::Backend& backend, const std::string& saved_state);

  std::string SaveState() const override { return surrogate_.SaveState(); }

 private:
  void BeginBatch(int count) override;
  std::optional<Point> Next(Random& random) override;

  // The `index`-th point of the opening design.
  Point OpeningPoint(int64_t index, Random& random) const;
  void AssembleAcquisition(const Appetite& appetite);
  std::optional<Point> MostPromisingPoint(Random& random);
  std::optional<Units> Search(Reach reach, Random& random);
  // An untried point far from the trials, for when the model cannot help.
  std::optional<Point> RemotePoint(Random& random) const;

  void EncodePending();
  bool IsClearOfPending(std::span<const double> features) const;
  std::vector<double> FeaturesOf(const Point& point) const;

  Encoding encoding_;
  Surrogate surrogate_;
  gp::PosteriorScore improvement_;
  gp::PosteriorScore survival_;
  DefaultPrior default_prior_;
  gp::WeightedSum acquisition_;
  AcquisitionSearch search_;
  bool has_model_ = false;
  // How many points of the batch follow each search, and how many still may.
  size_t followers_ = 0;
  size_t followers_left_ = 0;
  // The features of the pending points, and how far a new one stays from them.
  std::vector<double> pending_;
  double pending_radius_ = 0;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_BAYESIAN_SEARCHER_H_
