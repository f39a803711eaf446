#include "search/bayesian_searcher.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "search/moves.h"
#include "search/opening_design.h"
#include "search/past_models.h"
#include "search/past_winners.h"

namespace kriger::search {
namespace {

// Once this many trials agree this well with a past study, it stands in for the
// rest of the opening.
constexpr int64_t kShortestOpening = 3;
constexpr double kTrustToSkipOpening = 0.5;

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
constexpr double kCrowdedShare = 0.03;

// Nearer than this to a finished trial is the same trial again.
constexpr double kSameTrialRadius = 1e-6;

constexpr int kRemoteCandidates = 16;

// Where trials fail, no value ever contradicts the objective's model, so its
// promise there never fades. The chance of survival must weigh more than once.
constexpr double kSurvivalWeight = 6;
constexpr double kSurvivalMargin = 0.3;
constexpr double kLeastSurvivalDoubt = 0.01;
constexpr double kPastFailuresUntil = 30;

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

gp::PosteriorScore::Settings SurvivalSettings() {
  return {.function = gp::LogChanceOfGain,
          .threshold = kSurvivalMargin,
          .added_variance = kLeastSurvivalDoubt};
}

// `saved_state` has a line for each.
std::deque<Surrogate> MakeModels(const Encoding& encoding, const Goals& goals,
                                 bool is_time_aware, const gp::Backend& backend,
                                 const std::string& saved_state,
                                 std::span<const PastStudy> past) {
  std::vector<Quantity> quantities = goals.objectives();
  for (const Goals::Limit& limit : goals.limits()) {
    quantities.push_back(limit.quantity);
  }
  if (is_time_aware) quantities.push_back({Quantity::Kind::kSpeed});
  std::vector<std::string> states = absl::StrSplit(saved_state, '\n');
  states.resize(quantities.size());
  std::deque<Surrogate> models;
  for (size_t i = 0; i < quantities.size(); ++i) {
    models.emplace_back(
        encoding, backend, states[i],
        Surrogate::Options{
            .quantity = quantities[i], .goals = &goals, .past = past});
  }
  return models;
}

}  // namespace

BayesianSearcher::BayesianSearcher(const v1::HyperparameterSpec& spec,
                                   const gp::Backend& backend,
                                   const std::string& saved_state,
                                   const std::vector<PastStudy>& past)
    : SequentialSearcher(spec),
      encoding_(space()),
      goals_(spec),
      models_(MakeModels(encoding_, goals_, is_time_aware(), backend,
                         saved_state, past)),
      improvement_(first().posterior()),
      survival_(first().survival()),
      default_prior_(encoding_),
      search_(encoding_) {
  survival_.Configure(SurvivalSettings());
  if (!goals_.is_plain()) {
    std::vector<Surrogate*> models;
    models.reserve(models_.size());
    for (Surrogate& model : models_) models.push_back(&model);
    goal_models_.emplace(encoding_, goals_, std::move(models));
  }
  if (is_time_aware()) {
    time_budget_.emplace(models_.back(), spec.max_parallel_trials());
  }
}

std::string BayesianSearcher::SaveState() const {
  return absl::StrJoin(models_, "\n",
                       [](std::string* text, const Surrogate& model) {
                         *text += model.SaveState();
                       });
}

void BayesianSearcher::BeginBatch(const SuggestRequest& request) {
  followers_ = request.count <= kLargestFullBatch
                   ? 0
                   : std::min((request.count - 1) / kSearchesPerBatch,
                              kMaxPointsPerSearch - 1);
  followers_left_ = 0;
  for (Surrogate& model : models_) model.Update(history());
  has_model_ =
      goal_models_ ? goal_models_->Update(history()) : first().has_model();
  if (time_budget_) time_budget_->Update(history(), request.remaining_seconds);
}

std::optional<Point> BayesianSearcher::Next(Random& random) {
  EncodePending();
  std::optional<Point> point;
  if (IsInOpening()) {
    point = OpeningPoint(random);
  } else if (has_model_) {
    point = MostPromisingPoint(random);
  } else if (history().size() % 2 == 0) {
    point = PastWinner(random);
  }
  return point ? point : RemotePoint(random);
}

bool BayesianSearcher::IsInOpening() {
  const int64_t made = history().size();
  return made < OpeningWinners() + kDesignPoints &&
         (made < kShortestOpening || !has_model_ ||
          first().most_trust() < kTrustToSkipOpening);
}

// The design shows whether the past's winners are any good here.
std::optional<Point> BayesianSearcher::OpeningPoint(Random& random) {
  int64_t index = history().size() - OpeningWinners();
  // Defaults come before all else, and are the design's first point.
  if (index < (has_defaults() ? 1 : 0)) {
    if (std::optional<Point> point = PastWinner(random)) return point;
    index = 0;
  }
  return IfNew(DesignPoint(encoding_, seed(), index, random), random);
}

int64_t BayesianSearcher::OpeningWinners() {
  const bool has_several =
      first().past().size() > 1 || goals_.objectives().size() > 1;
  return std::min<int64_t>(has_several ? 2 : 1, std::ssize(past_winners()));
}

const std::vector<Point>& BayesianSearcher::past_winners() {
  if (!past_winners_) {
    past_winners_ = PastWinners(encoding_, goals_, first().past());
    Random repairs(0);
    for (Point& point : *past_winners_) {
      point = sampler().Nearest(point, repairs).value_or(point);
    }
  }
  return *past_winners_;
}

std::optional<Point> BayesianSearcher::PastWinner(Random& random) {
  for (const Point& winner : past_winners()) {
    if (!space().Allows(winner)) continue;
    if (std::optional<Point> point = IfNew(winner, random)) return point;
  }
  return std::nullopt;
}

std::optional<Point> BayesianSearcher::IfNew(const Point& point,
                                             Random& random) {
  std::optional<Point> allowed = sampler().Nearest(point, random);
  const bool is_new = allowed && !history().Contains(*allowed) &&
                      IsClearOfPending(FeaturesOf(*allowed));
  return is_new ? allowed : std::nullopt;
}

Appetite BayesianSearcher::AppetiteFor(int64_t remaining, Random& random) {
  const int64_t made = history().size();
  if (const double trust = first().most_trust();
      trust > 0 && goals_.objectives().size() == 1) {
    if (auto warm = ChooseWarmAppetite(made, trust, random)) return *warm;
  }
  return goal_models_ ? ChooseGoalAppetite(made, remaining, random)
                      : ChooseAppetite(made, remaining, random);
}

Appetite BayesianSearcher::AssembleAcquisition(Random& random) {
  const TimeBudget::Plan plan =
      time_budget_
          ? time_budget_->PlanFor(history().size(), history().CountPending(),
                                  remaining_trials())
          : TimeBudget::Plan{remaining_trials()};
  const Appetite appetite = AppetiteFor(plan.remaining_trials, random);
  acquisition_.Clear();
  if (goal_models_) {
    goal_models_->AddTerms(pending_, appetite, random, acquisition_);
  } else {
    improvement_.Configure(
        {.function = gp::LogExpectedGain,
         .threshold = first().incumbent() + appetite.margin,
         .variance_factor = appetite.boldness * appetite.boldness});
    acquisition_.Add(1, improvement_);
  }
  if (first().has_survival()) acquisition_.Add(kSurvivalWeight, survival_);
  AddPastFailures();
  if (!default_prior_.empty()) {
    acquisition_.Add(
        kDefaultsWeight / static_cast<double>(history().results().size()),
        default_prior_);
  }
  if (time_budget_) time_budget_->AddTerms(plan, acquisition_);
  return appetite;
}

// Where trials failed in the most trusted study counts until this one has had
// time to find out for itself.
void BayesianSearcher::AddPastFailures() {
  const std::vector<double>& trust = first().trust();
  if (!first().has_model() || trust.empty()) return;
  const auto most = std::ranges::max_element(trust);
  Surrogate& past = first().past().model(most - trust.begin());
  const double freshness =
      1 - static_cast<double>(history().results().size()) / kPastFailuresUntil;
  if (!past.has_survival() || freshness <= 0) return;
  past_survival_.emplace(past.survival()).Configure(SurvivalSettings());
  acquisition_.Add(kSurvivalWeight * *most * freshness * freshness,
                   *past_survival_);
}

std::optional<Point> BayesianSearcher::MostPromisingPoint(Random& random) {
  for (Surrogate& model : models_) {
    if (model.has_model()) model.Condition(pending_);
  }
  const Appetite appetite = AssembleAcquisition(random);
  must_be_punctual_ = time_budget_.has_value();
  std::optional<Units> units = Search(appetite, random);
  if (!units && appetite.reach != Reach::kAnywhere)
    units = Search(Appetite(), random);
  if (!units && std::exchange(must_be_punctual_, false))
    units = Search(Appetite(), random);
  // What the constraints allow may be smaller than the pending points' radius.
  if (!units && space().is_constrained() && !pending_.empty()) {
    pending_radius_ *= kCrowdedShare;
    units = Search(Appetite(), random);
  }
  if (!units) return std::nullopt;
  return encoding_.ToPoint(*units);
}

std::optional<Units> BayesianSearcher::Search(const Appetite& appetite,
                                              Random& random) {
  const Reach reach = appetite.reach;
  static constexpr int kFirst[] = {0};
  const TrainingSet& training = first().training();
  std::span<const Units> trials = training.units();
  std::span<const int> best_trials = first().best_rows();
  int winner = first().winning_row();
  double radius = TrustRadius(trials.size(), encoding_.varying().size());
  std::vector<Units> anchors;
  std::vector<int> leaders;
  if (goal_models_) {
    anchors = goal_models_->leaders();
    leaders.resize(anchors.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    // None on the front is better than another.
    for (size_t i = 1; i < goal_models_->front(); ++i) {
      std::swap(leaders[i], leaders[random.Below(i + 1)]);
    }
    anchors.insert(anchors.end(), trials.begin(), trials.end());
    // The ends of a front do lie in the corners.
    if (goals_.objectives().size() > 1) radius = 1;
    trials = anchors;
    best_trials = leaders;
    winner = leaders.front();
  }
  if (reach != Reach::kAnywhere) {
    const bool near = reach == Reach::kNearTheBest;
    trials = trials.subspan(near ? best_trials.front() : winner, 1);
    best_trials = kFirst;
    radius = near ? appetite.near_radius : 1;
  }
  Moves moves(encoding_, radius, random);
  const auto admits = [&](const Units& units,
                          std::span<const double> features) {
    if (!IsClearOfPending(features)) return false;
    if (must_be_punctual_ && !time_budget_->MayEndInTime(features))
      return false;
    const Point point = encoding_.ToPoint(units);
    return !history().Contains(point) && space().Allows(point) &&
           encoding_.Clearance(features, training.inside_inputs(),
                               kSameTrialRadius) >= kSameTrialRadius;
  };
  AcquisitionSearch::Problem problem{
      .acquisition = acquisition_,
      .kernel = (goal_models_ ? goal_models_->guide() : first()).kernel(),
      .moves = moves,
      .random = random,
      .trials = trials,
      .best_trials = best_trials,
      .followers = followers_,
      .admits = admits,
      .is_rugged = goal_models_.has_value()};
  if (space().is_constrained()) {
    problem.repair = [&](Units& units) { return Repair(units, random); };
  }
  if (reach == Reach::kTinkering) return search_.Tinker(problem);
  if (followers_left_ > 0) {
    --followers_left_;
    if (std::optional<Units> units = search_.Next(problem)) return units;
  }
  followers_left_ = followers_;
  return search_.Run(problem);
}

bool BayesianSearcher::Repair(Units& units, Random& random) {
  const Point point = encoding_.ToPoint(units);
  if (space().Allows(point)) return true;
  const std::optional<Point> allowed = sampler().Near(point, random);
  if (!allowed) return false;
  for (const int index : encoding_.varying()) {
    const double coordinate = (*allowed)[index];
    if (std::isnan(coordinate) || coordinate == point[index]) continue;
    units[index] = space().parameters()[index].ToUnit(coordinate);
  }
  // Rounding may have undone it.
  return space().Allows(encoding_.ToPoint(units));
}

std::optional<Point> BayesianSearcher::RemotePoint(Random& random) {
  std::optional<Point> best;
  double best_clearance = -1;
  for (int i = 0; i < kRemoteCandidates; ++i) {
    std::optional<Point> point = sampler().Untried(history(), random);
    if (!point) break;
    const std::vector<double> features = FeaturesOf(*point);
    const double clearance = encoding_.Clearance(
        features, first().training().survival().inputs,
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
    // One from before an edit need not stand for any point that is left.
    if (encoding_.PlaceOf(*point) != Encoding::Place::kInside) continue;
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
