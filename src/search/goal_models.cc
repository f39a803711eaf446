#include "search/goal_models.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/numbers.h"
#include "search/front_gain.h"

namespace kriger::search {
namespace {

constexpr size_t kLeastLeaders = 5;
constexpr size_t kMostLeaders = 256;

// A limit far beyond all results would be likeliest met where the model knows
// least. So the aim is at most this far beyond them, in deviations.
constexpr double kLongestStride = 1;

// The least width of a band between two limits, in deviations.
constexpr double kNarrowestBand = 1e-3;

// A count or a flag sits exactly on its limit in many trials, and keeps it for
// certain. The line is then drawn half way to the nearest value that does not.
double LineFor(double limit, double outwards, const Quantity& quantity,
               const History& history) {
  int ties = 0;
  double gap = kInfinity;
  for (const History::Result& result : history.results()) {
    const double excess = outwards * (quantity.Of(*result.observation) - limit);
    if (excess == 0) ++ties;
    if (excess > 0) gap = std::min(gap, excess);
  }
  if (ties < 2) return limit;
  return gap < kInfinity ? limit + outwards * gap / 2 : outwards * kInfinity;
}

}  // namespace

GoalModels::GoalModels(const Encoding& encoding, const Goals& goals,
                       std::vector<Surrogate*> models)
    : encoding_(encoding), goals_(goals), models_(std::move(models)) {}

bool GoalModels::Update(const History& history) {
  objectives_.clear();
  limits_.clear();
  auto next = models_.begin();
  for (size_t i = 0; i < goals_.objectives().size(); ++i, ++next) {
    if ((*next)->has_model()) objectives_.push_back(*next);
  }
  bool is_hopeless = false;
  for (const auto& [quantity, least, most] : goals_.limits()) {
    Surrogate& model = **next++;
    if (!model.has_model()) {
      // All results agree. If they break the limit, only luck can help.
      for (const History::Result& result : history.results()) {
        const double value = quantity.Of(*result.observation);
        is_hopeless |= value < least || value > most;
      }
      continue;
    }
    double low = model.TargetOf(LineFor(least, -1, quantity, history));
    double high = model.TargetOf(LineFor(most, 1, quantity, history));
    if (low > high) std::swap(low, high);
    const double highest = model.target_scale().TargetOfMerit(0);
    low = std::min(low, highest + kLongestStride);
    if (std::isinf(low) && std::isinf(high)) continue;
    limits_.push_back({&model, low, std::max(high, low + kNarrowestBand)});
  }

  const Goals::Ranking ranking = goals_.Rank(
      history.results(), kLeastLeaders, [&](const Observation& trial) {
        return encoding_.CanSuggest(trial.point);
      });
  const std::vector<int> order = Thinned(ranking.order, kMostLeaders);
  front_ = std::min(ranking.front, order.size());
  leaders_.clear();
  feasible_.clear();
  feasible_features_.clear();
  for (const int index : order) {
    const Observation& trial = *history.results()[index].observation;
    leaders_.push_back(encoding_.ToUnits(trial.point));
    if (leaders_.size() > ranking.feasible) continue;
    feasible_.push_back(&trial);
    encoding_.AppendFeaturesOf(trial.point, feasible_features_);
  }
  return !is_hopeless &&
         (!objectives_.empty() || (feasible_.empty() && !limits_.empty()));
}

void GoalModels::AddTerms(std::span<const double> pending,
                          const Appetite& appetite, Random& random,
                          gp::WeightedSum& acquisition) {
  scores_.clear();
  for (const Band& band : limits_) {
    gp::PosteriorScore& chance = NewScore(*band.model);
    chance.Configure({.function = [band](double mean, double variance) {
      return gp::LogChanceWithin(band.low, band.high, mean, variance);
    }});
    acquisition.Add(1, chance);
  }
  if (objectives_.empty()) return;

  std::vector<std::vector<double>> to_beat = TargetsToBeat(pending);
  if (to_beat.empty()) {
    if (!limits_.empty()) return;
    // No trial counts yet, so anything better than the usual is a gain.
    to_beat.emplace_back(objectives_.size(), 0.0);
  }
  if (objectives_.size() > 1) {
    AimBeyondFront(objectives_, std::move(to_beat), appetite, random,
                   hypervolume_);
    acquisition.Add(1, hypervolume_);
    return;
  }
  gp::PosteriorScore& gain = NewScore(*objectives_.front());
  gain.Configure(
      {.threshold = std::ranges::max(to_beat).front() + appetite.margin,
       .variance_factor = appetite.boldness * appetite.boldness});
  acquisition.Add(1, gain);
}

std::vector<std::vector<double>> GoalModels::TargetsToBeat(
    std::span<const double> pending) const {
  std::vector<std::vector<double>> points(feasible_.size());
  std::vector<double> means(points.size());
  for (Surrogate* model : objectives_) {
    model->posterior().Predict(feasible_features_, means, {});
    for (size_t i = 0; i < points.size(); ++i) {
      points[i].push_back(Surrogate::ToBeat(
          means[i], model->TargetOf(model->quantity().Of(*feasible_[i]))));
    }
  }
  for (size_t i = 0; i < pending.size() / encoding_.layout().columns(); ++i) {
    const auto is_kept = [i](const Band& limit) {
      const double mean = limit.model->pending_means()[i];
      return limit.low <= mean && mean <= limit.high;
    };
    if (!std::ranges::all_of(limits_, is_kept)) continue;
    points.emplace_back();
    for (const Surrogate* model : objectives_) {
      points.back().push_back(model->pending_means()[i]);
    }
  }
  return points;
}

gp::PosteriorScore& GoalModels::NewScore(Surrogate& model) {
  return scores_.emplace_back(model.posterior());
}

}  // namespace kriger::search
