#include "gp/posterior.h"

namespace kriger::gp {

void Posterior::Predict(std::span<const double> points, std::span<double> means,
                        std::span<double> variances) {
  model_.Predict(points, means, variances);
  for (size_t i = 0; i < means.size(); ++i) {
    means[i] -= bowl_.DropAt(points.subspan(i * points.size() / means.size()));
  }
  for (const auto& [weight, source] : trends_) {
    trend_means_.resize(means.size());
    unused_variances_.resize(means.size());
    source->Predict(points, trend_means_, unused_variances_);
    for (size_t i = 0; i < means.size(); ++i) {
      means[i] += weight * trend_means_[i];
    }
  }
}

void Posterior::PredictWithGradient(std::span<const double> point,
                                    Prediction& prediction) {
  model_.PredictWithGradient(point, prediction);
  std::vector<double>& gradient = prediction.mean_gradient;
  prediction.mean -= bowl_.DropAt(point);
  for (int i = 0; i < std::ssize(gradient); ++i) {
    gradient[i] -= bowl_.DropSlope(point, i);
  }
  for (const auto& [weight, source] : trends_) {
    source->PredictWithGradient(point, trend_prediction_);
    prediction.mean += weight * trend_prediction_.mean;
    for (size_t i = 0; i < gradient.size(); ++i) {
      gradient[i] += weight * trend_prediction_.mean_gradient[i];
    }
  }
}

}  // namespace kriger::gp
