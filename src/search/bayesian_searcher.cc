#include "search/bayesian_searcher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "search/appetite.h"
#include "search/moves.h"
#include "search/points.h"

namespace kriger::search {
namespace {

// Trials before the model takes over. More have been found to waste small
// budgets, whatever the number of parameters.
constexpr int kOpeningTrials = 5;

// Local candidates start from this many of the best trials.
constexpr int kBestTrials = 5;

// The latest pending trials are modelled; older ones are only not repeated.
constexpr size_t kMaxPending = 128;

// A confident model would send every worker to nearly the same place, to learn
// one thing. So a point stays this far from pending ones, where there is room.
constexpr double kPendingRadius = 0.03;

// Nearer than this to a finished trial is the same trial again.
constexpr double kSameTrialRadius = 1e-6;

constexpr int kRemoteCandidates = 16;

// Where trials fail, no value ever contradicts the objective's model, so its
// promise there never fades. The chance of survival must weigh more than once.
constexpr double kSurvivalWeight = 6;
constexpr double kSurvivalMargin = 0.3;
constexpr double kLeastSurvivalDoubt = 0.01;

// The belief in the defaults weighs this much, divided by the number of
// results.
constexpr double kDefaultsWeight = 5;

// While trials are few, the model is least sure in the corners, where optima
// seldom are. So candidates stay near the trials, in boxes that grow.
double TrustRadius(size_t trials, size_t parameters) {
  const double radius = 0.2 + 0.06 * static_cast<double>(trials) /
                                  static_cast<double>(parameters + 1);
  return radius > 0.5 ? 1 : radius;
}

}  // namespace

BayesianSearcher::BayesianSearcher(const v1::HyperparameterSpec& spec,
                                   const gp::Backend& backend,
                                   const std::string& saved_state)
    : SequentialSearcher(spec),
      encoding_(space()),
      surrogate_(encoding_, backend, saved_state),
      improvement_(surrogate_.model()),
      survival_(surrogate_.survival_model()),
      default_prior_(encoding_),
      search_(encoding_) {
  survival_.Configure({.function = gp::LogChanceOfGain,
                       .threshold = kSurvivalMargin,
                       .added_variance = kLeastSurvivalDoubt});
}

void BayesianSearcher::BeginBatch() {
  has_model_ = surrogate_.Update(history());
}

std::optional<Point> BayesianSearcher::Next(Random& random) {
  if (history().size() == 0) return DefaultPoint(space());
  EncodePending();
  if (history().size() < kOpeningTrials) {
    Point point = OpeningPoint(history().size() - 1, random);
    if (!history().Contains(point) && IsClearOfPending(FeaturesOf(point))) {
      return point;
    }
  } else if (has_model_) {
    if (auto point = MostPromisingPoint(random)) return point;
  }
  return RemotePoint(random);
}

// A Latin hypercube: each parameter has one point in each part of its range.
Point BayesianSearcher::OpeningPoint(int64_t index, Random& random) const {
  std::array<int, kOpeningTrials - 1> parts{};
  std::iota(parts.begin(), parts.end(), 0);
  // The same for all the points, and no trial's: their ids start at 1.
  Random shuffler(Mix(seed(), 0));
  Units units(space().dimensions());
  for (const int parameter : encoding_.varying()) {
    for (size_t i = 1; i < parts.size(); ++i) {
      std::swap(parts[i], parts[shuffler.Below(i + 1)]);
    }
    units[parameter] = (parts[index] + random.Uniform()) / parts.size();
  }
  return space().FromUnits(units);
}

void BayesianSearcher::AssembleAcquisition(Random& random) {
  const auto [boldness, margin] =
      ChooseAppetite(history().size(), remaining_trials(), random);
  improvement_.Configure({.function = gp::LogExpectedGain,
                          .bowl = surrogate_.bowl(),
                          .threshold = surrogate_.incumbent() + margin,
                          .variance_factor = boldness * boldness});
  acquisition_.Clear();
  acquisition_.Add(1, improvement_);
  if (!surrogate_.training().failed_inputs().empty()) {
    acquisition_.Add(kSurvivalWeight, survival_);
  }
  if (!default_prior_.empty()) {
    acquisition_.Add(
        kDefaultsWeight / static_cast<double>(history().results().size()),
        default_prior_);
  }
}

std::optional<Point> BayesianSearcher::MostPromisingPoint(Random& random) {
  surrogate_.Condition(pending_);
  AssembleAcquisition(random);
  const TrainingSet& training = surrogate_.training();
  Moves moves(encoding_,
              TrustRadius(training.units().size(), encoding_.varying().size()),
              random);
  const auto admits = [&](const Units& units,
                          std::span<const double> features) {
    return IsClearOfPending(features) &&
           !history().Contains(space().FromUnits(units)) &&
           encoding_.Clearance(features, training.survival().inputs,
                               kSameTrialRadius) >= kSameTrialRadius;
  };
  const std::optional<Units> units =
      search_.Run({.acquisition = acquisition_,
                   .kernel = surrogate_.kernel(),
                   .moves = moves,
                   .random = random,
                   .trials = training.units(),
                   .best_trials = surrogate_.BestRows(kBestTrials),
                   .admits = admits});
  if (!units) return std::nullopt;
  return space().FromUnits(*units);
}

std::optional<Point> BayesianSearcher::RemotePoint(Random& random) const {
  std::optional<Point> best;
  double best_clearance = -1;
  for (int i = 0; i < kRemoteCandidates; ++i) {
    std::optional<Point> point = RandomUntriedPoint(space(), history(), random);
    if (!point) break;
    const std::vector<double> features = FeaturesOf(*point);
    const double clearance = encoding_.Clearance(
        features, surrogate_.training().survival().inputs,
        encoding_.Clearance(features, pending_,
                            std::numeric_limits<double>::infinity()));
    if (clearance > best_clearance) {
      best_clearance = clearance;
      best = std::move(point);
    }
  }
  return best;
}

void BayesianSearcher::EncodePending() {
  const std::vector<const Point*> points = history().Pending();
  const size_t count = std::min(points.size(), kMaxPending);
  pending_.clear();
  for (const Point* point : std::span(points).last(count)) {
    encoding_.AppendFeatures(encoding_.ToUnits(*point), pending_);
  }
  // At this radius the pending points cover at most half of the space.
  const auto parameters = static_cast<double>(encoding_.varying().size());
  pending_radius_ = std::min(
      kPendingRadius,
      std::pow(0.5 / static_cast<double>(count + 1), 1 / parameters) / 2);
}

bool BayesianSearcher::IsClearOfPending(
    std::span<const double> features) const {
  return encoding_.Clearance(features, pending_, pending_radius_) >=
         pending_radius_;
}

std::vector<double> BayesianSearcher::FeaturesOf(const Point& point) const {
  std::vector<double> features;
  encoding_.AppendFeatures(encoding_.ToUnits(point), features);
  return features;
}

}  // namespace kriger::search
