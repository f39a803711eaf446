#include "insight/importance.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "insight/statistics.h"

namespace kriger::insight {
namespace {

// About how many predictions are made with the model, and how many times fewer
// with each juror.
constexpr int kPredictions = 20000;
constexpr int kJurorThrift = 8;

// How many values are tried for a parameter that the domain restricts.
constexpr size_t kMostTries = 16;

// Roots of indices have errors that depend less on their size. The interval is
// this many of the jury's deviations of the root, and allows for sampling too.
constexpr double kShareIntervalWidth = 1.8;
constexpr double kSamplingError = 0.015;
// Jurors agree where none has a trial. So a root may also be off by this share
// of itself, times the root of the share of the variance that is unknown.
constexpr double kUnseenError = 0.3;

// Points A and B, and for each parameter the points A with its value from B.
class Design {
 public:
  Design(const Domain& domain, int count, int dimensions) : domain_(domain) {
    search::Random random(static_cast<uint64_t>(dimensions));
    a_ = domain.Draw(count, random);
    b_ = domain.Draw(count, random);
    if (b_.empty()) a_.clear();
  }

  size_t size() const { return a_.size(); }
  std::span<const Units> a(size_t count) const { return {a_.data(), count}; }
  std::span<const Units> b(size_t count) const { return {b_.data(), count}; }

  // Where B's value would leave the domain, that of a later point stands in.
  std::vector<Units> Swapped(int parameter) const {
    std::vector<Units> points = a_;
    for (size_t row = 0; row < size(); ++row) {
      for (size_t tries = 0; tries < kMostTries; ++tries) {
        points[row][parameter] = b_[(row + tries) % size()][parameter];
        if (domain_.Contains(points[row])) break;
        points[row][parameter] = a_[row][parameter];
      }
    }
    return points;
  }

 private:
  const Domain& domain_;
  std::vector<Units> a_;
  std::vector<Units> b_;
};

// One model's indices, from the first `count` points of a design.
class Estimator {
 public:
  Estimator(MetricModel& model, const Design& design, size_t count)
      : model_(model),
        design_(design),
        at_a_(Evaluate(design.a(count))),
        at_b_(Evaluate(design.b(count))) {
    mean_ = (Mean(at_a_) + Mean(at_b_)) / 2;
    variance_ = (std::pow(DeviationFrom(mean_, at_a_), 2) +
                 std::pow(DeviationFrom(mean_, at_b_), 2)) /
                2;
  }

  bool is_flat() const { return !(variance_ > 0); }

  // The total index is half the mean square of what a swap changes, and the
  // first-order one the covariance of that change with the value at B.
  Importance Estimate(int parameter, std::span<const Units> swapped) {
    Importance indices{.parameter = parameter};
    if (is_flat()) return indices;
    const std::vector<double> at_swapped =
        Evaluate(swapped.first(at_a_.size()));
    const std::span<const Units> b = design_.b(at_a_.size());
    double squares = 0;
    double products = 0;
    int pairs = 0;
    for (size_t row = 0; row < at_a_.size(); ++row) {
      const double change = at_swapped[row] - at_a_[row];
      squares += change * change;
      if (swapped[row][parameter] != b[row][parameter]) continue;
      products += change * (at_b_[row] - mean_);
      ++pairs;
    }
    indices.total = std::min(
        squares / 2 / static_cast<double>(at_a_.size()) / variance_, 1.0);
    indices.alone = std::clamp(products / std::max(pairs, 1) / variance_, 0.0,
                               indices.total);
    return indices;
  }

 private:
  // How bad the worst corner is should not decide everything.
  std::vector<double> Evaluate(std::span<const Units> points) {
    std::vector<double> shortfalls = model_.Shortfalls(points);
    for (double& shortfall : shortfalls) {
      shortfall = std::min(shortfall, MetricScale::kKnee);
    }
    return shortfalls;
  }

  MetricModel& model_;
  const Design& design_;
  const std::vector<double> at_a_;
  const std::vector<double> at_b_;
  double mean_ = 0;
  double variance_ = 0;
};

// How much of the variance at these points is the model's own doubt.
double UnknownShare(MetricModel& model, std::span<const Units> points) {
  std::vector<double> means;
  std::vector<double> variances;
  for (const auto& [mean, deviation] : model.Predict(points)) {
    means.push_back(mean);
    variances.push_back(deviation * deviation);
  }
  const double unknown = Mean(variances);
  return unknown / (unknown + std::pow(DeviationFrom(Mean(means), means), 2));
}

}  // namespace

std::vector<Importance> RankParameters(const Domain& domain, MetricModel& model,
                                       Jury& jury) {
  const std::vector<int>& varying = model.sample().encoding().varying();
  const auto dimensions = static_cast<int>(varying.size());
  const Design design(domain,
                      std::clamp(kPredictions / (dimensions + 2), 256, 2048),
                      dimensions);
  if (design.size() == 0) return {};
  Estimator whole(model, design, design.size());
  if (whole.is_flat()) return {};

  // The jurors are compared with the model on the same few points, so that the
  // points' own scatter cancels.
  const size_t few = design.size() / kJurorThrift;
  Estimator reference(model, design, few);
  std::vector<Estimator> jurors;
  jurors.reserve(jury.size());
  for (MetricModel& juror : jury) jurors.emplace_back(juror, design, few);

  const double unseen =
      kUnseenError * std::sqrt(UnknownShare(model, design.a(design.size())));

  std::vector<Importance> ranking;
  for (const int parameter : varying) {
    const std::vector<Units> swapped = design.Swapped(parameter);
    Importance indices = whole.Estimate(parameter, swapped);
    std::vector<double> roots;
    roots.reserve(jurors.size());
    for (Estimator& juror : jurors) {
      roots.push_back(std::sqrt(juror.Estimate(parameter, swapped).total));
    }
    const double root = std::sqrt(indices.total);
    const double deviation = DeviationFrom(
        std::sqrt(reference.Estimate(parameter, swapped).total), roots);
    const double reach = kShareIntervalWidth *
                         std::hypot(deviation, kSamplingError, unseen * root);
    indices.low = std::pow(std::max(root - reach, 0.0), 2);
    indices.high = std::pow(std::min(root + reach, 1.0), 2);
    ranking.push_back(indices);
  }
  std::ranges::stable_sort(ranking, std::greater(), &Importance::total);
  return ranking;
}

}  // namespace kriger::insight
