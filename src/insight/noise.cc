#include "insight/noise.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "insight/statistics.h"

namespace kriger::insight {
namespace {

constexpr size_t kLeastRows = 10;
constexpr size_t kNearRows = 96;
constexpr size_t kMostNoiseRows = 128;

// How much likelier the results must be with noise than without, as a
// logarithm.
constexpr double kLeastNoiseEvidence = 3;
// Less noise than this, as a shortfall, changes no decision.
constexpr double kLeastNoise = 0.002;
// The closest trials must show this share of the noise that the model finds.
constexpr double kLeastScatterShare = 0.4;
// Deviations on either side for 95%: more than 1.96, as the hyperparameters are
// fitted and the trial was chosen for its luck.
constexpr double kIntervalWidth = 2.3;

std::vector<int> RowsAroundBest(const Sample& sample) {
  std::vector<int> finals = sample.AllRows();
  std::erase_if(finals,
                [&](int row) { return !sample.rows()[row].is_final(); });
  std::vector<int> chosen = {sample.ranking()[0]};
  sample.AddNearest(chosen[0], finals, kNearRows, chosen);
  sample.AddFarthest(finals, kMostNoiseRows, chosen);
  return chosen;
}

// A row's nearest other, and how their shortfalls differ.
struct Pair {
  double squared_distance = INFINITY;
  double difference = 0;
};

// The closest first.
std::vector<Pair> PairsOf(const Sample& sample, const std::vector<int>& rows) {
  std::vector<Pair> pairs(rows.size() - 1);
  for (size_t i = 1; i < rows.size(); ++i) {
    // Only earlier rows count, so that no pair comes twice.
    for (size_t j = 0; j < i; ++j) {
      const double distance = sample.SquaredDistance(rows[i], rows[j]);
      if (distance >= pairs[i - 1].squared_distance) continue;
      pairs[i - 1] = {distance, std::abs(sample.rows()[rows[i]].shortfall -
                                         sample.rows()[rows[j]].shortfall)};
    }
  }
  std::ranges::stable_sort(pairs, {}, &Pair::squared_distance);
  return pairs;
}

// The deviation that the first pairs would have if noise were all of their
// differences, whose median is then 0.95 of it.
double Scatter(const std::vector<Pair>& pairs, size_t count) {
  std::vector<double> differences;
  differences.reserve(count);
  for (size_t i = 0; i < count; ++i) differences.push_back(pairs[i].difference);
  return Quantile(differences, 0.5) / 0.95;
}

// As a shortfall.
double NoiseAtBest(MetricModel& model) {
  const Units& best = model.sample().rows()[model.BestRow()].units;
  const double mean = model.Predict({&best, 1})[0].mean;
  return (model.ShortfallOf(mean - model.NoiseDeviation()) -
          model.ShortfallOf(mean + model.NoiseDeviation())) /
         2;
}

}  // namespace

std::optional<Noise> Noise::Find(const Sample& sample,
                                 const gp::Backend& backend) {
  if (sample.ranking().empty() || sample.encoding().varying().empty()) {
    return std::nullopt;
  }
  std::vector<int> rows = RowsAroundBest(sample);
  if (rows.size() < kLeastRows || !sample.Varies(rows)) return std::nullopt;

  // Repeats of a point settle it. Otherwise the closest trials stand in for
  // them: what the model merely cannot resolve fades between close neighbours,
  // and noise does not.
  const std::vector<Pair> pairs = PairsOf(sample, rows);
  const size_t repeats =
      std::ranges::count(pairs, 0.0, &Pair::squared_distance);
  const bool is_settled = repeats >= 3;
  const double scatter = Scatter(
      pairs, is_settled ? repeats : std::max<size_t>(pairs.size() / 8, 5));
  if (scatter < kLeastNoise / 2) return std::nullopt;

  MetricModel model(sample, std::move(rows), Scope::kAroundBest, backend);
  const double noise = NoiseAtBest(model);
  const bool is_evident =
      is_settled ||
      (noise >= kLeastNoise && scatter >= kLeastScatterShare * noise &&
       model.EvidenceAgainst(Hypothesis::kSignalAlone) >= kLeastNoiseEvidence);
  if (!is_evident) return std::nullopt;
  return Noise(std::move(model));
}

Noise::Noise(MetricModel model) : model_(std::move(model)) {
  const double best = model_.FittedAt(model_.BestRow());
  deviation_ =
      model_.sample().scale().Distance(best, best + NoiseAtBest(model_));
}

v1::Estimate Noise::EstimateAt(const Point& point) {
  const Units units = model_.sample().encoding().ToUnits(point);
  const Posterior posterior = model_.Predict({&units, 1})[0];
  const double reach = kIntervalWidth * posterior.deviation;
  const double better = model_.ValueOf(posterior.mean + reach);
  const double worse = model_.ValueOf(posterior.mean - reach);
  v1::Estimate estimate;
  estimate.set_value(model_.ValueOf(posterior.mean));
  estimate.set_low(std::min(better, worse));
  estimate.set_high(std::max(better, worse));
  return estimate;
}

int Noise::RowOf(int64_t trial_id) const {
  const auto found = std::ranges::find_if(model_.rows(), [&](int row) {
    return model_.sample().rows()[row].result->trial_id == trial_id;
  });
  return found == model_.rows().end() ? -1 : *found;
}

int64_t Noise::RivalOf(int64_t trial_id) const {
  const int row = RowOf(trial_id);
  const int rival = model_.BestRow();
  const Sample& sample = model_.sample();
  const bool is_better =
      row >= 0 &&
      sample.scale().Distance(model_.FittedAt(row), model_.FittedAt(rival)) >
          deviation_ / 2;
  return is_better ? sample.rows()[rival].result->trial_id : 0;
}

}  // namespace kriger::insight
