#include "insight/metric_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kriger::insight {
namespace {

// The doubt about where a stopped trial would have ended, as a share of the
// targets' variance.
constexpr double kUnfinishedNoise = 0.05;

// A very bad value may be a fluke, so its share of the outliers' noise rises
// with the shortfall u, as (u / (u + this))^2.
constexpr double kOutlierShortfall = 4.5;

// Undoing a logarithm would turn a slight overshoot into a huge one.
constexpr double kMostOvershoot = 1.5;

}  // namespace

MetricModel::MetricModel(const Sample& sample, std::vector<int> rows,
                         Scope scope, const gp::Backend& backend,
                         const gp::Hyperparameters& start)
    : sample_(&sample),
      rows_(std::move(rows)),
      scope_(scope),
      backend_(backend),
      process_(backend.NewModel()),
      fit_(FitUnder(Hypothesis::kSignalAndNoise, scope,
                    sample.encoding().layout(), DataOf(FittedRows()), *process_,
                    start)) {
  Condition();
}

std::span<const int> MetricModel::FittedRows() const {
  const auto first =
      std::span(rows_).first(std::min(rows_.size(), kMostFitted));
  return sample_->Varies(first) ? first : std::span(rows_);
}

gp::Dataset MetricModel::DataOf(std::span<const int> rows) const {
  gp::Dataset data{.holds_shortfalls = true};
  for (const int index : rows) {
    const Row& row = sample_->rows()[index];
    const std::span<const double> features = sample_->Features(index);
    data.inputs.insert(data.inputs.end(), features.begin(), features.end());
    data.values.push_back(row.shortfall);
    data.extra_noise.push_back(row.is_final() ? 0 : kUnfinishedNoise);
    data.outlier_shares.push_back(
        std::pow(row.shortfall / (row.shortfall + kOutlierShortfall), 2));
  }
  return data;
}

void MetricModel::Condition() {
  const gp::Layout& layout = sample_->encoding().layout();
  const gp::Dataset data = DataOf(rows_);
  gp::Warped warped;
  std::vector<double> noise;
  gp::TargetsOf(layout, data, hyperparameters(), warped);
  gp::NoiseOf(data, hyperparameters(), noise);
  const std::vector<double>& targets = warped.targets;
  process_->Condition(gp::KernelOf(layout, hyperparameters()), data.inputs,
                      noise, targets);

  // The targets are linear in ln(1 + shortfall / offset), so two fix the line.
  const auto [least, most] = std::ranges::minmax(data.values);
  const auto [lowest, highest] = std::ranges::minmax(targets);
  offset_ = std::exp(gp::OtherOf(hyperparameters(), gp::kLogOffset));
  rate_ = std::log1p((most - least) / (offset_ + least)) / (highest - lowest);
  zero_ = std::log1p(least / offset_) + rate_ * highest;
  worst_ = kMostOvershoot * most;

  // Left out, row i is predicted as y_i - alpha_i / (K^-1)_ii. The likelihood's
  // slopes by its target and its noise are -alpha_i and half of alpha_i^2 less
  // that diagonal entry.
  gp::Likelihood likelihood;
  process_->ComputeLikelihood(likelihood);
  for (size_t i = 0; i < targets.size(); ++i) {
    const double alpha = -likelihood.by_target[i];
    const double precision = alpha * alpha - 2 * likelihood.by_noise[i];
    fitted_.push_back(ShortfallOf(process_->FittedMeans()[i]));
    held_out_.push_back(ShortfallOf(targets[i] - alpha / precision));
  }
}

double MetricModel::EvidenceAgainst(Hypothesis rival) const {
  const auto support = [&](const gp::Hyperparameters& start) {
    return FitUnder(rival, scope_, sample_->encoding().layout(),
                    DataOf(FittedRows()), *backend_.NewModel(), start)
        .support;
  };
  // The rival's best may lie beside this fit, or far from it.
  return fit_.support - std::max(support({}), support(hyperparameters()));
}

double MetricModel::NoiseDeviation() const {
  return std::exp(gp::OtherOf(hyperparameters(), gp::kLogNoise) / 2);
}

std::vector<Posterior> MetricModel::Predict(std::span<const Units> points) {
  std::vector<double> features;
  for (const Units& units : points) {
    sample_->encoding().AppendFeatures(units, features);
  }
  std::vector<double> means(points.size());
  std::vector<double> variances(points.size());
  process_->Predict(features, means, variances);
  // The process takes its constant mean as known, which it is only this well.
  const double of_mean =
      std::pow(NoiseDeviation(), 2) / static_cast<double>(rows_.size());
  std::vector<Posterior> posteriors;
  posteriors.reserve(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    posteriors.push_back({means[i], std::sqrt(variances[i] + of_mean)});
  }
  return posteriors;
}

std::vector<double> MetricModel::Shortfalls(std::span<const Units> points) {
  std::vector<double> shortfalls;
  shortfalls.reserve(points.size());
  for (const Posterior& posterior : Predict(points)) {
    shortfalls.push_back(ShortfallOf(posterior.mean));
  }
  return shortfalls;
}

double MetricModel::ShortfallOf(double target) const {
  return std::fmin(offset_ * std::expm1(zero_ - rate_ * target), worst_);
}

int MetricModel::BestRow(int parameter) const {
  int best = -1;
  for (int i = 0; i < std::ssize(rows_); ++i) {
    const Row& row = sample_->rows()[rows_[i]];
    if (!row.CanWin() || (parameter >= 0 && std::isnan(row.units[parameter]))) {
      continue;
    }
    if (best < 0 || fitted_[i] < fitted_[best]) best = i;
  }
  return best < 0 ? -1 : rows_[best];
}

double MetricModel::FittedAt(int row) const {
  return fitted_[std::ranges::find(rows_, row) - rows_.begin()];
}

}  // namespace kriger::insight
