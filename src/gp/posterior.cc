#include "gp/posterior.h"

#include <algorithm>
#include <cmath>

namespace kriger::gp {
namespace {

// A bend has a pole outside [0, 1], so the points stay inside.
std::vector<double> Shifted(std::span<const double> points, size_t count,
                            std::span<const double> shift) {
  std::vector<double> moved(points.begin(), points.end());
  for (size_t row = 0; row < count; ++row) {
    double* point = &moved[row * points.size() / count];
    for (size_t i = 0; i < shift.size(); ++i) {
      point[i] = std::clamp(point[i] + shift[i], 0.0, 1.0);
    }
  }
  return moved;
}

// Below this, a series takes the place of the division by the curve.
constexpr double kLeastCurve = 1e-6;

double Curved(double z, double curve) {
  return std::abs(curve) < kLeastCurve ? z - curve * z * z / 2
                                       : -std::expm1(-curve * z) / curve;
}

}  // namespace

void Trend::AddTo(std::span<const double> points,
                  std::span<double> means) const {
  std::vector<double> values(means.size());
  source->Predict(Shifted(points, means.size(), shift), values, {});
  for (size_t i = 0; i < means.size(); ++i) {
    means[i] += weight * Curved(values[i] - centre, curve);
  }
}

double Trend::ValueAt(std::span<const double> point,
                      Prediction& prediction) const {
  const std::vector<double> moved = Shifted(point, 1, shift);
  source->MeanWithGradient(moved, prediction);
  for (size_t i = 0; i < shift.size(); ++i) {
    if (moved[i] != point[i] + shift[i]) prediction.mean_gradient[i] = 0;
  }
  const double z = prediction.mean - centre;
  const double slope = std::exp(-curve * z);
  prediction.mean = Curved(z, curve);
  for (double& part : prediction.mean_gradient) part *= slope;
  return std::abs(curve) < kLeastCurve ? -z * z / 2
                                       : (z * slope - prediction.mean) / curve;
}

void Posterior::Predict(std::span<const double> points, std::span<double> means,
                        std::span<double> variances) {
  model_.Predict(points, means, variances);
  for (size_t i = 0; i < means.size(); ++i) {
    means[i] -= bowl_.DropAt(points.subspan(i * points.size() / means.size()));
  }
  for (const Trend& trend : trends_) trend.AddTo(points, means);
}

void Posterior::PredictWithGradient(std::span<const double> point,
                                    Prediction& prediction) {
  model_.PredictWithGradient(point, prediction);
  AddPriorMean(point, prediction);
}

void Posterior::MeanWithGradient(std::span<const double> point,
                                 Prediction& prediction) {
  model_.MeanWithGradient(point, prediction);
  AddPriorMean(point, prediction);
}

void Posterior::AddPriorMean(std::span<const double> point,
                             Prediction& prediction) {
  std::vector<double>& gradient = prediction.mean_gradient;
  prediction.mean -= bowl_.DropAt(point);
  for (int i = 0; i < std::ssize(gradient); ++i) {
    gradient[i] -= bowl_.DropSlope(point, i);
  }
  for (const Trend& trend : trends_) {
    trend.ValueAt(point, trend_prediction_);
    prediction.mean += trend.weight * trend_prediction_.mean;
    for (size_t i = 0; i < gradient.size(); ++i) {
      gradient[i] += trend.weight * trend_prediction_.mean_gradient[i];
    }
  }
}

}  // namespace kriger::gp
