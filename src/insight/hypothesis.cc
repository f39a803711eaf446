#include "insight/hypothesis.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "gp/maximize.h"

namespace kriger::insight {
namespace {

constexpr int kFreshEvaluations = 50;
constexpr int kWarmEvaluations = 25;

// A normal prior on one hyperparameter, within bounds.
struct Belief {
  double mean;
  double deviation;
  double lower;
  double upper;
};

// Times the root of their number, as distances in the unit cube grow that way.
constexpr double kTypicalLengthscale = 0.3;
// Of its logarithm: wide enough for a parameter to be idle.
constexpr double kLengthscaleDeviation = 1.25;

constexpr Belief kBendBelief = {0, 0.5, -3, 3};
// These are of logarithms. The targets have unit variance.
constexpr Belief kVarianceBelief = {0, 1.5, -7, 7};
constexpr Belief kAdditiveVarianceBelief = {0, 2, -7, 7};
constexpr Belief kOffsetBelief = {1, 2, -9, 5};
constexpr Belief kOutlierNoiseBelief = {-2, 3, -15, 4};
constexpr double kTypicalLogNoise = -4;
constexpr double kLogNoiseDeviation = 3;

// The lower bounds of those two for Scope::kWholeSpace.
constexpr double kLeastCoarseLogOffset = -1;
constexpr double kLeastCoarseLogNoise = -9;

Belief Exactly(double value) { return {value, 1, value, value}; }

// An offset below the least gap to the best value would only single out the
// best results, for a likelihood that grows without bound.
double LeastLogOffset(std::span<const double> shortfalls) {
  double gap = 1;
  for (const double shortfall : shortfalls) {
    if (shortfall > 0) gap = std::min(gap, shortfall);
  }
  return std::max(std::log(gap), kOffsetBelief.lower);
}

// Hyperparameters that are not named here stay at `mode`.
std::vector<Belief> BeliefsUnder(Hypothesis hypothesis, Scope scope,
                                 const gp::Layout& layout,
                                 const gp::Dataset& data,
                                 const gp::Hyperparameters& mode) {
  std::vector<Belief> beliefs(mode.size());
  std::ranges::transform(mode, beliefs.begin(), Exactly);
  const double typical =
      std::log(kTypicalLengthscale * std::sqrt(layout.lengthscales));
  for (int column = 0; column < layout.columns(); ++column) {
    const double mean = typical + (column < layout.numeric_columns ? 0 : 1);
    beliefs[layout.lengthscale_of[column]] = {mean, kLengthscaleDeviation,
                                              std::log(0.02), mean + 5};
  }
  for (int bend = 0; bend < layout.plain_columns; ++bend) {
    beliefs[layout.lengthscales + bend] = kBendBelief;
  }
  const std::span others = std::span(beliefs).last(gp::kOtherCount);
  const double floor = std::log(gp::kNoiseFloor);
  others[gp::kLogVariance] = kVarianceBelief;
  others[gp::kLogAdditiveVariance] = kAdditiveVarianceBelief;
  others[gp::kLogOffset] = kOffsetBelief;
  others[gp::kLogOffset].lower = LeastLogOffset(data.values);
  others[gp::kBowlDepth] = Exactly(0);
  others[gp::kLogOutlierNoise] = kOutlierNoiseBelief;
  others[gp::kLogNoise] = {kTypicalLogNoise, kLogNoiseDeviation, floor,
                           std::log(2.0)};
  if (scope == Scope::kWholeSpace) {
    others[gp::kLogOffset].lower =
        std::max(others[gp::kLogOffset].lower, kLeastCoarseLogOffset);
    others[gp::kLogNoise].lower = kLeastCoarseLogNoise;
  }
  if (hypothesis == Hypothesis::kSignalAlone) {
    others[gp::kLogNoise] = Exactly(floor);
  } else if (hypothesis == Hypothesis::kNoiseAlone) {
    for (Belief& belief :
         std::span(beliefs).first(beliefs.size() - gp::kOtherCount)) {
      belief = Exactly(belief.mean);
    }
    others[gp::kLogVariance] = Exactly(floor);
    others[gp::kLogAdditiveVariance] = Exactly(floor);
    others[gp::kLogNoise].mean = 0;
  }
  return beliefs;
}

// Up to a constant.
double LogDensity(std::span<const Belief> beliefs,
                  std::span<const double> values) {
  double sum = 0;
  for (size_t i = 0; i < beliefs.size(); ++i) {
    sum -=
        std::pow((values[i] - beliefs[i].mean) / beliefs[i].deviation, 2) / 2;
  }
  return sum;
}

}  // namespace

Fit FitUnder(Hypothesis hypothesis, Scope scope, const gp::Layout& layout,
             const gp::Dataset& data, gp::Model& model,
             const gp::Hyperparameters& start) {
  gp::Fitter fitter(layout, data, model);
  const std::vector<Belief> beliefs =
      BeliefsUnder(hypothesis, scope, layout, data, fitter.prior().mode());
  gp::MaximizeOptions options{
      .first_step = 0.5,
      .tolerance = 0.01,
      .max_evaluations = start.empty() ? kFreshEvaluations : kWarmEvaluations};
  gp::Hyperparameters guess;
  for (const Belief& belief : beliefs) {
    options.lower.push_back(belief.lower);
    options.upper.push_back(belief.upper);
    guess.push_back(belief.mean);
  }
  std::vector<double> search_slopes(beliefs.size());
  const auto log_posterior = [&](std::span<const double> at,
                                 std::span<double> gradient) {
    std::ranges::fill(search_slopes, 0.0);
    const double likelihood = fitter.LogPosterior(at, gradient) -
                              fitter.prior().LogDensity(at, search_slopes);
    for (size_t i = 0; i < beliefs.size(); ++i) {
      const auto& [mean, deviation, lower, upper] = beliefs[i];
      gradient[i] -= search_slopes[i] + (at[i] - mean) / deviation / deviation;
      if (lower == upper) gradient[i] = 0;
    }
    return likelihood + LogDensity(beliefs, at);
  };

  gp::Hyperparameters best = start.empty() ? guess : start;
  double height = gp::Maximize(log_posterior, options, best);
  if (start.empty() && hypothesis == Hypothesis::kSignalAndNoise) {
    const std::span others = std::span(guess).last(gp::kOtherCount);
    others[gp::kLogNoise] = -1;
    others[gp::kLogVariance] = -2;
    const double noisy = gp::Maximize(log_posterior, options, guess);
    if (noisy > height) {
      height = noisy;
      best = std::move(guess);
    }
  }
  const double support =
      height - LogDensity(std::span(beliefs).last(gp::kOtherCount),
                          std::span(best).last(gp::kOtherCount));
  return {std::move(best), support};
}

}  // namespace kriger::insight
