#include "search/bayesian_searcher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "search/moves.h"
#include "search/points.h"

namespace kriger::search {
namespace {

// Trials before the model takes over. More have been found to waste small
// budgets, whatever the number of parameters.
constexpr int kOpeningTrials = 5;

// The opening covers this much of each range, around its middle. The ends are
// often so bad that they teach little.
constexpr double kOpeningSpan = 0.6;

// How far a trial that keeps close to the best may go, in each parameter.
constexpr double kNearRadius = 0.12;

// A batch larger than this gets about kSearchesPerBatch searches, each of which
// yields several points.
constexpr int kLargestFullBatch = 8;
constexpr int kSearchesPerBatch = 5;
constexpr int kMaxPointsPerSearch = 13;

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

void BayesianSearcher::BeginBatch(int count) {
  followers_ =
      count <= kLargestFullBatch
          ? 0
          : std::min((count - 1) / kSearchesPerBatch, kMaxPointsPerSearch - 1);
  followers_left_ = 0;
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
    const double unit = (parts[index] + random.Uniform()) / parts.size();
    const bool is_number =
        space().parameters()[parameter].kind() != Parameter::Kind::kCategorical;
    units[parameter] = is_number ? 0.5 + kOpeningSpan * (unit - 0.5) : unit;
  }
  return encoding_.ToPoint(units);
}

void BayesianSearcher::AssembleAcquisition(const Appetite& appetite) {
  improvement_.Configure(
      {.function = gp::LogExpectedGain,
       .bowl = surrogate_.bowl(),
       .threshold = surrogate_.incumbent() + appetite.margin,
       .variance_factor = appetite.boldness * appetite.boldness});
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
  const Appetite appetite =
      ChooseAppetite(history().size(), remaining_trials(), random);
  AssembleAcquisition(appetite);
  std::optional<Units> units = Search(appetite.reach, random);
  if (!units && appetite.reach != Reach::kAnywhere)
    units = Search(Reach::kAnywhere, random);
  if (!units) return std::nullopt;
  return encoding_.ToPoint(*units);
}

std::optional<Units> BayesianSearcher::Search(Reach reach, Random& random) {
  static constexpr int kFirst[] = {0};
  const TrainingSet& training = surrogate_.training();
  std::span<const Units> trials = training.units();
  std::span<const int> best_trials = surrogate_.best_rows();
  double radius = TrustRadius(trials.size(), encoding_.varying().size());
  if (reach != Reach::kAnywhere) {
    const bool near = reach == Reach::kNearTheBest;
    trials = trials.subspan(
        near ? best_trials.front() : surrogate_.winning_row(), 1);
    best_trials = kFirst;
    radius = near ? kNearRadius : 1;
  }
  Moves moves(encoding_, radius, random);
  const auto admits = [&](const Units& units,
                          std::span<const double> features) {
    return IsClearOfPending(features) &&
           !history().Contains(encoding_.ToPoint(units)) &&
           encoding_.Clearance(features, training.survival().inputs,
                               kSameTrialRadius) >= kSameTrialRadius;
  };
  const AcquisitionSearch::Problem problem{.acquisition = acquisition_,
                                           .kernel = surrogate_.kernel(),
                                           .moves = moves,
                                           .random = random,
                                           .trials = trials,
                                           .best_trials = best_trials,
                                           .followers = followers_,
                                           .admits = admits};
  if (reach == Reach::kTinkering) return search_.Tinker(problem);
  if (followers_left_ > 0) {
    --followers_left_;
    if (std::optional<Units> units = search_.Next(problem)) return units;
  }
  followers_left_ = followers_;
  return search_.Run(problem);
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
