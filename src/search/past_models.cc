#include "search/past_models.h"

#include <cmath>
#include <utility>

namespace kriger::search {
namespace {

// Every restart fits these again, and every candidate is scored by them.
constexpr int kMaxFitRows = 128;
constexpr int kMaxModelRows = 200;

}  // namespace

PastModels::PastModels(const Encoding& encoding, const gp::Backend& backend,
                       const Quantity& quantity,
                       std::span<const PastStudy> past) {
  for (const PastStudy& trials : past) {
    auto study = std::make_unique<Study>();
    int64_t id = 0;
    for (Observation trial : trials) {
      if (trial.outcome != Observation::Outcome::kFailed &&
          std::isnan(quantity.Of(trial))) {
        continue;
      }
      // Without its first objective, it would count as a failure.
      if (!std::isfinite(trial.score)) trial.score = 0;
      trial.trial_id = ++id;
      study->history.Observe(trial);
    }
    if (study->history.results().size() < 2) continue;
    study->model = std::make_unique<Surrogate>(
        encoding, backend, "",
        Surrogate::Options{.quantity = quantity,
                           .max_fit_rows = kMaxFitRows,
                           .max_model_rows = kMaxModelRows});
    studies_.push_back(std::move(study));
  }
}

Surrogate& PastModels::model(size_t index) {
  Study& study = *studies_[index];
  if (!std::exchange(study.is_fitted, true) &&
      study.model->Update(study.history)) {
    study.model->Condition({});
  }
  return *study.model;
}

}  // namespace kriger::search
