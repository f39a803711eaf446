#include "search/searcher.h"

#include "base/status_macros.h"
#include "gp/backend.h"
#include "search/bayesian_searcher.h"
#include "search/simple_searchers.h"

namespace kriger::search {

absl::StatusOr<std::unique_ptr<Searcher>> MakeSearcher(
    const v1::HyperparameterSpec& spec, const std::string& saved_state,
    const std::vector<PastStudy>& past) {
  if (spec.algorithm() == v1::HyperparameterSpec::GRID_SEARCH) {
    return std::make_unique<GridSearcher>(spec);
  }
  // A space of one point leaves a model nothing to choose.
  if (spec.algorithm() == v1::HyperparameterSpec::RANDOM_SEARCH ||
      SearchSpace(spec).CountPoints() == 1) {
    return std::make_unique<RandomSearcher>(spec);
  }
  ASSIGN_OR_RETURN(const gp::Backend backend, gp::Backend::Load());
  return std::make_unique<BayesianSearcher>(spec, backend, saved_state, past);
}

std::string CpuPathName() {
  const absl::StatusOr<gp::Backend> backend = gp::Backend::Load();
  return backend.ok() ? backend->cpu_path() : "unavailable";
}

}  // namespace kriger::search
