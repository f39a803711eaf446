// What earlier studies found of one quantity.

#ifndef KRIGER_SEARCH_PAST_MODELS_H_
#define KRIGER_SEARCH_PAST_MODELS_H_

#include <memory>
#include <span>
#include <vector>

#include "gp/backend.h"
#include "search/encoding.h"
#include "search/history.h"
#include "search/quantity.h"
#include "search/surrogate.h"

namespace kriger::search {

// A model for each study that measured the quantity. They are fitted when first
// used, and depend on the past alone, so nothing of them is saved.
class PastModels {
 public:
  PastModels(const Encoding& encoding, const gp::Backend& backend,
             const Quantity& quantity, std::span<const PastStudy> past);

  size_t size() const { return studies_.size(); }

  // Conditioned, if it has a model.
  Surrogate& model(size_t index);
  const History& history(size_t index) const {
    return studies_[index]->history;
  }

  // Each study's mean, scaled to the targets of `training`. Sets `trust` to its
  // correlation with them, or to 0 if that is negative.
  std::vector<gp::Trend> TrendsFor(const TrainingSet& training,
                                   std::span<double> trust);

 private:
  struct Study {
    History history;
    std::unique_ptr<Surrogate> model;
    bool is_fitted = false;
  };

  int plain_columns_;
  std::vector<std::unique_ptr<Study>> studies_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_PAST_MODELS_H_
