#include "gp/warp.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace kriger::gp {
namespace {

// How far failures lie below the worst score, in widths of the better half.
constexpr double kFailureGap = 0.5;

// Tukey's approximation of the normal quantile, good to about 1%.
double NormalQuantile(double p) {
  return 4.91 * (std::pow(p, 0.14) - std::pow(1 - p, 0.14));
}

// Gives the better half as distances from the median with a mean square of 1.
// `order` is its indices, ascending from the median.
void ScaleBetterHalf(std::span<const int> order, std::span<double> scores) {
  // Halving keeps the difference of any two doubles finite.
  const double median = scores[order.front()] / 2;
  const double range = scores[order.back()] / 2 - median;
  double squares = 0;
  for (const int i : order) {
    scores[i] = range > 0 ? (scores[i] / 2 - median) / range : 0;
    squares += scores[i] * scores[i];
  }
  if (squares == 0) return;
  const double width = std::sqrt(squares / static_cast<double>(order.size()));
  for (const int i : order) scores[i] /= width;
}

// `order` is the worse half's indices, ascending. Ties share their mean rank.
void RankWorseHalf(std::span<const int> order, std::span<double> scores) {
  const auto count = static_cast<double>(order.size());
  for (size_t first = 0, last = 0; first < order.size(); first = last) {
    while (last < order.size() && scores[order[last]] == scores[order[first]]) {
      ++last;
    }
    const double rank = static_cast<double>(first + last) / 2;
    const double target = NormalQuantile(rank / count / 2);
    for (size_t i = first; i < last; ++i) scores[order[i]] = target;
  }
}

void HalfRank(std::span<double> scores) {
  std::vector<int> order;
  order.reserve(scores.size());
  for (int i = 0; i < std::ssize(scores); ++i) {
    if (!std::isnan(scores[i])) order.push_back(i);
  }
  double worst = 0;
  if (!order.empty()) {
    const auto score_of = [&](int i) { return scores[i]; };
    std::ranges::sort(order, {}, score_of);
    const auto better = std::ranges::lower_bound(
        order, scores[order[order.size() / 2]], {}, score_of);
    ScaleBetterHalf({better, order.end()}, scores);
    RankWorseHalf({order.begin(), better}, scores);
    worst = scores[order.front()];
  }
  for (double& score : scores) {
    if (std::isnan(score)) score = worst - kFailureGap;
  }
}

void Standardize(std::span<double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (double& value : values) {
    value -= mean;
    squares += value * value;
  }
  const double deviation = std::sqrt(squares / count);
  for (double& value : values) value /= deviation;
}

}  // namespace

bool WarpScores(std::span<double> scores) {
  if (scores.empty()) return false;
  HalfRank(scores);
  const auto [worst, best] = std::ranges::minmax(scores);
  if (worst == best) {
    std::ranges::fill(scores, 0.0);
    return false;
  }
  for (double& score : scores) {
    score = -std::log1p(0.5 * (best - score) / (best - worst));
  }
  Standardize(scores);
  return true;
}

}  // namespace kriger::gp
