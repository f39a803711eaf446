// The exact Gaussian process. model.h has the symbols.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "gp/engine/cholesky.h"
#include "gp/engine/covariance.h"
#include "gp/engine/panel.h"
#include "gp/engine/tallies.h"
#include "gp/model.h"

namespace kriger::gp {
namespace engine {
namespace {

// Below this share of the prior's, a posterior variance is rounding error.
constexpr double kLeastVariance = 1e-12;

class ExactModel final : public Model {
 public:
  void Condition(const Kernel& kernel, std::span<const double> inputs,
                 std::span<const double> noise,
                 std::span<const double> targets) override {
    const Index unchanged = CountUnchanged(kernel, inputs, noise);
    kernel_ = kernel;
    inputs_.assign(inputs.begin(), inputs.end());
    noise_.assign(noise.begin(), noise.end());
    Reserve();
    covariance_.SetInputs(kernel, inputs, unchanged);
    tallies_.SetInputs(kernel, inputs, unchanged);
    // The last panel is always redone, for its padding.
    for (Index first = unchanged / kLanes * kLanes; first < size();
         first += kLanes) {
      FactorPanel(first);
    }
    // More pending inputs leave alpha as it is.
    if (unchanged < std::ssize(targets) ||
        !std::ranges::equal(targets, targets_)) {
      SolveTargets(targets);
    }
  }

  std::span<const double> FittedMeans() const override { return fitted_; }

  // With k = k(X, x): the mean is c + k' alpha, the variance
  // k(x, x) - |L^-1 k|^2.
  void Predict(std::span<const double> points, std::span<double> means,
               std::span<double> variances) override {
    const Index end = Tiled(size());
    for (Index first = 0; first < std::ssize(means); first += kLanes) {
      FillPanel(points.subspan(first * columns()), end);
      Lanes mean = Lanes::Constant(prior_mean_);
      for (Index i = 0; i < end; ++i) mean += alpha_[i] * panel_.col(i);
      const Index count = std::min<Index>(kLanes, std::ssize(means) - first);
      std::copy_n(mean.data(), count, &means[first]);
      if (variances.empty()) continue;
      factor_.Solve(0, end, panel_);
      Lanes explained = Lanes::Zero();
      for (Index i = 0; i < end; ++i) explained += panel_.col(i).square();
      for (Index lane = 0; lane < count; ++lane) {
        variances[first + lane] = VarianceLeft(
            points.subspan((first + lane) * columns()), explained[lane]);
      }
    }
  }

  // The mean's gradient is dk' alpha, and the variance's -2 dk' K^-1 k.
  void PredictWithGradient(std::span<const double> point,
                           Prediction& prediction) override {
    auto k = scratch_.head(size());
    covariance_.ValuesAt(point, scratch_);
    tallies_.AddValuesAt(point, scratch_);
    prediction.mean = prior_mean_ + (k * alpha_.head(size())).sum();
    factor_.Solve(Tiled(size()), scratch_);
    prediction.variance = VarianceLeft(point, k.square().sum());
    factor_.SolveTransposed(Tiled(size()), scratch_);
    k *= -2;
    prediction.mean_gradient.resize(columns());
    prediction.variance_gradient.resize(columns());
    covariance_.Gradients(alpha_, prediction.mean_gradient, scratch_,
                          prediction.variance_gradient);
  }

  void MeanWithGradient(std::span<const double> point,
                        Prediction& prediction) override {
    covariance_.ValuesAt(point, scratch_);
    tallies_.AddValuesAt(point, scratch_);
    prediction.mean =
        prior_mean_ + (scratch_.head(size()) * alpha_.head(size())).sum();
    prediction.mean_gradient.resize(columns());
    prediction.variance_gradient.resize(columns());
    covariance_.Gradients(alpha_, prediction.mean_gradient, alpha_,
                          prediction.variance_gradient);
  }

  // Any derivative is sum(W * dK) / 2, where W = alpha alpha' - K^-1. As c
  // maximizes the likelihood, its own change adds nothing.
  void ComputeLikelihood(Likelihood& likelihood) override {
    const auto n = static_cast<double>(size());
    likelihood.value = -(misfit_ + factor_.LogDeterminant(size()) +
                         n * std::log(2 * std::numbers::pi)) /
                       2;
    likelihood.by_log_lengthscale.assign(columns(), 0);
    likelihood.by_log_bend.assign(kernel_.bends.size(), 0);
    likelihood.by_log_additive_variance = 0;
    likelihood.by_log_sibling_variance = 0;
    likelihood.by_noise.resize(size());
    likelihood.by_target.resize(size());
    Eigen::ArrayXd::Map(likelihood.by_target.data(), size()) =
        -alpha_.head(size());
    for (Index first = 0; first < size(); first += kLanes) {
      AddPanelToGradient(first, likelihood);
    }
    // Here dK is K less its other parts, and sum(W * K) = misfit - n.
    likelihood.by_log_variance = (misfit_ - n) / 2 -
                                 likelihood.by_log_additive_variance -
                                 likelihood.by_log_sibling_variance;
    for (Index i = 0; i < size(); ++i) {
      likelihood.by_log_variance -= noise_[i] * likelihood.by_noise[i];
    }
  }

 private:
  Index size() const { return std::ssize(noise_); }
  Index columns() const { return std::ssize(kernel_.lengthscales); }

  double VarianceLeft(std::span<const double> point, double explained) {
    const double prior =
        kernel_.variance + kernel_.additive_variance + tallies_.OwnValue(point);
    return std::max(prior - explained, kLeastVariance * prior);
  }

  Index CountUnchanged(const Kernel& kernel, std::span<const double> inputs,
                       std::span<const double> noise) const {
    if (kernel != kernel_) return 0;
    return std::min(
        (std::ranges::mismatch(inputs, inputs_).in1 - inputs.begin()) /
            columns(),
        std::ranges::mismatch(noise, noise_).in1 - noise.begin());
  }

  void Reserve() {
    if (Padded(size()) <= alpha_.size()) return;
    const Index capacity = CapacityFor(Padded(size()));
    factor_.Reserve(capacity);
    alpha_.conservativeResizeLike(Eigen::ArrayXd::Zero(capacity));
    scratch_.resize(capacity);
    panel_.resize(kLanes, capacity);
  }

  std::span<const double> InputsFrom(Index first) const {
    return std::span(inputs_).subspan(first * columns());
  }

  // With the kernel between up to kLanes points and the inputs before `end`.
  void FillPanel(std::span<const double> points, Index end) {
    covariance_.Load(points);
    covariance_.Values(end, panel_);
    tallies_.AddValues(points, end, panel_);
  }

  // Rows past the last input become rows of the identity.
  void FactorPanel(Index first) {
    const Index count = std::min<Index>(kLanes, size() - first);
    FillPanel(InputsFrom(first), first + kLanes);
    const Lanes is_input =
        (Lanes::LinSpaced(0, kLanes - 1) < static_cast<double>(count))
            .cast<double>();
    for (Index i = 0; count < kLanes && i < size(); ++i) {
      panel_.col(i) *= is_input;
    }
    Lanes noise = Lanes::Ones();
    std::copy_n(&noise_[first], count, noise.data());
    factor_.SetRows(first, noise, panel_);
  }

  // c = 1' K^-1 y / 1' K^-1 1. Unlike the plain average, it counts a cluster of
  // good results about once, so unexplored places do not look good too.
  void SolveTargets(std::span<const double> targets) {
    targets_.assign(targets.begin(), targets.end());
    const Index count = std::ssize(targets);
    auto alpha = alpha_.head(count);
    auto ones = scratch_.head(count);
    const auto clear_rest = [&](Eigen::ArrayXd& vector) {
      vector.tail(vector.size() - count).setZero();
    };
    alpha = Eigen::ArrayXd::Map(targets.data(), count);
    ones.setOnes();
    for (Eigen::ArrayXd* vector : {&alpha_, &scratch_}) {
      clear_rest(*vector);
      factor_.Solve(Tiled(count), *vector);
    }
    prior_mean_ = (ones * alpha).sum() / ones.square().sum();
    alpha -= prior_mean_ * ones;
    misfit_ = alpha.square().sum();
    clear_rest(alpha_);
    factor_.SolveTransposed(Tiled(count), alpha_);
    fitted_.resize(count);
    for (Index i = 0; i < count; ++i) {
      fitted_[i] = targets[i] - noise_[i] * alpha[i];
    }
  }

  // Takes in W's rows [first, first + kLanes), from the diagonal block onwards.
  // That part of K^-1 needs only the factor's trailing block.
  void AddPanelToGradient(Index first, Likelihood& likelihood) {
    const Index end = Tiled(size());
    for (Index i = first; i < end; ++i) {
      panel_.col(i).setZero();
      if (i < std::min(first + kLanes, size())) panel_(i - first, i) = 1;
    }
    factor_.Solve(first, end, panel_);
    factor_.SolveTransposed(first, end, panel_);
    const Lanes alpha = alpha_.segment<kLanes>(first);
    for (Index i = first; i < end; ++i) {
      panel_.col(i) = alpha_[i] * alpha - panel_.col(i);
    }
    for (Index i = first; i < std::min(first + kLanes, size()); ++i) {
      // Other entries also stand for their mirror images, cancelling the half.
      panel_.col(i) *= 0.5;
      likelihood.by_noise[i] = panel_(i - first, i);
    }
    covariance_.Load(InputsFrom(first));
    covariance_.AddDerivatives(first, panel_, likelihood);
    likelihood.by_log_sibling_variance +=
        tallies_.WeightedSum(InputsFrom(first), first, panel_);
  }

  Kernel kernel_;
  std::vector<double> inputs_;
  std::vector<double> noise_;
  std::vector<double> targets_;
  Covariance covariance_;
  Tallies tallies_;
  Cholesky factor_;

  double prior_mean_ = 0;
  // (y - c)' alpha.
  double misfit_ = 0;
  // 0 for pending inputs and padding.
  Eigen::ArrayXd alpha_;
  std::vector<double> fitted_;

  Eigen::ArrayXd scratch_;
  Panel panel_;
};

}  // namespace
}  // namespace engine

Model* KrigerGpNewModel4() { return new engine::ExactModel; }

}  // namespace kriger::gp
