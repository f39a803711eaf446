#include "stopping/median_rule.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"

namespace kriger::stopping {
namespace {

constexpr size_t kLeastPeers = 3;
constexpr size_t kLeastReports = 2;
// Before this, a curve shows how a trial starts more than where it is going.
constexpr double kLeastProgress = 0.1;

double Median(std::vector<double>& values) {
  const auto upper = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  if (values.size() % 2 == 1) return *upper;
  return std::midpoint(*std::max_element(values.begin(), upper), *upper);
}

// How much of the usual trial this one has done; 1 while that is unknown. Steps
// and reports are both counted: with a tuned batch size the steps in an epoch
// differ between trials, and with a tuned interval the reports do.
double Progress(const Series& curve, absl::Span<const Peer> peers) {
  std::vector<double> last_steps;
  std::vector<double> lengths;
  for (const Peer& peer : peers) {
    if (!peer.finished) continue;
    last_steps.push_back(static_cast<double>(peer.curve->last().step));
    lengths.push_back(static_cast<double>(peer.curve->samples().size()));
  }
  if (lengths.empty()) return 1;
  return std::max(
      static_cast<double>(curve.last().step) /
          std::max(Median(last_steps), 1.0),
      static_cast<double>(curve.samples().size()) / Median(lengths));
}

}  // namespace

std::optional<std::string> MedianRule::Judge(
    const Series& curve, absl::Span<const Peer> peers) const {
  if (curve.samples().size() < kLeastReports) return std::nullopt;
  const int64_t step = curve.last().step;
  std::vector<double> means;
  for (const Peer& peer : peers) {
    if (const auto mean = peer.curve->RunningMean(step)) means.push_back(*mean);
  }
  if (means.size() < kLeastPeers) return std::nullopt;

  const double median = Median(means);
  const auto best = objective_.Best(curve);
  if (best && objective_.Score(best->value) >= objective_.Score(median)) {
    return std::nullopt;
  }
  const double progress = Progress(curve, peers);
  if (progress < kLeastProgress || progress >= 1) return std::nullopt;
  return absl::StrFormat(
      "median rule: by step %d its best %s was %.6g, against a median of %.6g "
      "over %d other trials",
      step, objective_.metric(), best.value_or(curve.last()).value, median,
      means.size());
}

}  // namespace kriger::stopping
