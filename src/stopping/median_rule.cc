// Stops a trial whose best value so far is worse than the median of the other
// trials' running means at the same step. Setting a best against means spares
// a trial that is merely noisy or a little behind.

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "stopping/comparison.h"

namespace kriger::stopping {
namespace {

constexpr size_t kLeastPeersForMedian = 3;
constexpr size_t kLeastReports = 2;
// Before this, a curve shows how a trial starts more than where it is going.
constexpr double kLeastProgress = 0.1;

double MedianOfMeans(std::vector<Point>& points) {
  const auto upper = points.begin() + std::ssize(points) / 2;
  std::ranges::nth_element(points, upper, {}, &Point::mean);
  if (points.size() % 2 == 1) return upper->mean;
  return std::midpoint(
      std::ranges::max_element(points.begin(), upper, {}, &Point::mean)->mean,
      upper->mean);
}

Finding CompareWithMedian(const Evidence& evidence, double progress) {
  if (evidence.spec.early_stopping().min_steps() == 0 &&
      (progress < kLeastProgress ||
       evidence.trial.curve.samples().size() < kLeastReports)) {
    return {.reason =
                "the median rule waits for two reports and a tenth of the way"};
  }
  std::vector<Point> peers = evidence.Peers();
  if (peers.size() < kLeastPeersForMedian)
    return TooFewPeers(kLeastPeersForMedian);
  const double median = MedianOfMeans(peers);
  const double best = evidence.OwnPoint().best;
  const bool trails = best < median;
  return {trails,
          absl::StrCat(trails ? "behind" : "not behind", " the median ",
                       evidence.StepText(), ": its best ",
                       evidence.objective.metric(), " was ",
                       evidence.ValueText(best), ", against a median of ",
                       evidence.ValueText(median), " over ", peers.size(),
                       " other trials")};
}

}  // namespace

const Comparison kMedianRule = {
    [](const Evidence& evidence) { return evidence.HasReachedCheckpoint(); },
    CompareWithMedian};

}  // namespace kriger::stopping
