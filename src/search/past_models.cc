#include "search/past_models.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace kriger::search {
namespace {

// Every restart fits these again, and every candidate is scored by them.
constexpr int kMaxFitRows = 128;
constexpr int kMaxModelRows = 200;

// A trend is scaled to the spread of its values at the trials, but no finer
// than this: trials that it barely tells apart say little about it.
constexpr double kLeastTrendSpread = 0.4;

}  // namespace

PastModels::PastModels(const Encoding& encoding, const gp::Backend& backend,
                       const Quantity& quantity,
                       std::span<const PastStudy> past)
    : plain_columns_(encoding.layout().plain_columns) {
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

std::vector<gp::Trend> PastModels::TrendsFor(const TrainingSet& training,
                                             std::span<double> trust) {
  const gp::Dataset& data = training.objective();
  const auto rows = static_cast<double>(data.values.size());
  gp::Warped rough;
  gp::Warp(data.values, 0, rough);
  std::vector<gp::Trend> trends(size());
  for (size_t study = 0; study < size(); ++study) {
    Surrogate& past = model(study);
    if (!past.has_model()) continue;
    gp::Trend& trend = trends[study];
    trend = {&past.posterior(), 1, std::vector<double>(plain_columns_)};
    std::vector<double> means(data.values.size());
    trend.AddTo(data.inputs, means);
    const double centre = std::reduce(means.begin(), means.end()) / rows;
    double variance = kLeastTrendSpread * kLeastTrendSpread;
    double covariance = 0;
    for (size_t row = 0; row < means.size(); ++row) {
      variance += (means[row] - centre) * (means[row] - centre) / rows;
      covariance += means[row] * rough.targets[row] / rows;
    }
    trend.centre = centre;
    trend.weight =
        training.sign() * past.training().sign() / std::sqrt(variance);
    trust[study] = std::clamp(trend.weight * covariance, 0.0, 1.0);
  }
  return trends;
}

}  // namespace kriger::search
