#include "search/acquisition_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "gp/maximize.h"

namespace kriger::search {
namespace {

using Kind = Parameter::Kind;

constexpr int kGlobalCandidates = 64;
constexpr int kLocalCandidates = 96;
// Local candidates lie this far from a trial, evenly on a log scale.
constexpr double kFinestScale = 0.005;
constexpr double kCoarsestScale = 0.3;

// With many parameters, moving all at once loses what made a point good.
constexpr size_t kMaxMovedParameters = 20;

// So few that chance has as much say as the model.
constexpr int kTinkeringCandidates = 6;
constexpr size_t kMaxTinkeredParameters = 2;

constexpr size_t kLeaders = 4;
// Of two candidates nearer than this, only the better can lead.
constexpr double kLeaderSpacing = 0.1;

constexpr int kOffspring = 32;
constexpr double kBreedingScales[] = {0.15, 0.05};

constexpr int kPolishRounds = 3;
constexpr int kPolishEvaluations = 16;

// A rugged function has a peak in each gap of a front, and a ridge along each
// limit that takes many steps to follow.
constexpr int kRuggedScatters = 2;
constexpr size_t kRuggedStarts = 3;
constexpr int kRuggedEvaluations = 50;

// A climb may end where the parameterConstraints do not allow. Repairs are
// random, so several are tried.
constexpr int kRepairsOfClimb = 8;

double LocalScale(Random& random) {
  return kFinestScale *
         std::pow(kCoarsestScale / kFinestScale, random.Uniform());
}

}  // namespace

std::optional<Units> AcquisitionSearch::Run(const Problem& problem) {
  leaders_.clear();
  most_leaders_ = kLeaders + problem.followers;
  for (int i = 0; i < (problem.is_rugged ? kRuggedScatters : 1); ++i)
    Scatter(problem);
  if (leaders_.empty()) return std::nullopt;
  for (const double scale : kBreedingScales) Breed(problem, scale);
  std::vector<Candidate> starts;
  for (const Leader& leader : leaders_) {
    starts.push_back(leader.candidate);
    if (starts.size() >= (problem.is_rugged ? kRuggedStarts : 1)) break;
  }
  for (Candidate& start : starts) Polish(problem, std::move(start));
  Units best = std::move(leaders_.front().candidate.units);
  leaders_.erase(leaders_.begin());
  return best;
}

std::optional<Units> AcquisitionSearch::Next(const Problem& problem) {
  features_.clear();
  for (const Leader& leader : leaders_) {
    features_.insert(features_.end(), leader.features.begin(),
                     leader.features.end());
  }
  Rank(problem, leaders_.size());
  for (const size_t index : order_) {
    Leader& leader = leaders_[index];
    if (!problem.admits(leader.candidate.units, leader.features)) continue;
    Units best = std::move(leader.candidate.units);
    leaders_.erase(leaders_.begin() + static_cast<ptrdiff_t>(index));
    return best;
  }
  return std::nullopt;
}

std::optional<Units> AcquisitionSearch::Tinker(const Problem& problem) {
  for (int i = 0; i < kTinkeringCandidates; ++i) {
    Candidate& candidate = AddToPool();
    problem.moves.StartAt(problem.trials[problem.best_trials.front()],
                          candidate);
    problem.moves.Perturb(LocalScale(problem.random), kMaxTinkeredParameters,
                          candidate);
  }
  EncodePool(problem);
  Rank(problem, std::exchange(pool_size_, 0));
  const size_t columns = encoding_.layout().columns();
  for (const size_t index : order_) {
    if (problem.admits(pool_[index].units,
                       std::span(features_).subspan(index * columns, columns)))
      return pool_[index].units;
  }
  return std::nullopt;
}

void AcquisitionSearch::Rank(const Problem& problem, size_t count) {
  scores_.resize(count);
  problem.acquisition.Score(features_, scores_);
  for (double& score : scores_) {
    if (std::isnan(score)) score = -std::numeric_limits<double>::infinity();
  }
  for (const size_t index : std::exchange(broken_, {})) {
    scores_[index] = -std::numeric_limits<double>::infinity();
  }
  order_.resize(count);
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {},
                    [&](size_t i) { return std::pair(-scores_[i], i); });
}

void AcquisitionSearch::Scatter(const Problem& problem) {
  Random& random = problem.random;
  for (int i = 0; i < kGlobalCandidates; ++i) {
    problem.moves.StartNear(problem.trials[random.Below(problem.trials.size())],
                            AddToPool());
  }
  for (int i = 0; i < kLocalCandidates; ++i) {
    // The better a trial, the more candidates it gets.
    const size_t rank =
        random.Below(1 + random.Below(problem.best_trials.size()));
    Candidate& candidate = AddToPool();
    problem.moves.StartAt(problem.trials[problem.best_trials[rank]], candidate);
    problem.moves.Perturb(LocalScale(random), kMaxMovedParameters, candidate);
  }
  ScorePool(problem);
}

void AcquisitionSearch::Breed(const Problem& problem, double scale) {
  for (int i = 0; i < kOffspring; ++i) {
    Candidate& child = AddToPool() = leaders_[i % leaders_.size()].candidate;
    problem.moves.Perturb(scale, kMaxMovedParameters, child);
  }
  ScorePool(problem);
}

void AcquisitionSearch::Polish(const Problem& problem, Candidate candidate) {
  for (int round = 0; round < kPolishRounds; ++round) {
    ClimbContinuous(problem, candidate);
    if (!SweepDiscrete(problem, candidate)) break;
  }
}

// Climbs in units of lengthscales, where the function is about equally steep in
// every direction.
void AcquisitionSearch::ClimbContinuous(const Problem& problem,
                                        Candidate& candidate) {
  const Point point = encoding_.ToPoint(candidate.units);
  gp::MaximizeOptions options{.first_step = 0.05,
                              .tolerance = 1e-3,
                              .max_evaluations = problem.is_rugged
                                                     ? kRuggedEvaluations
                                                     : kPolishEvaluations};
  std::vector<int> indices;
  std::vector<double> lengths;
  std::vector<double> best;
  for (const int index : encoding_.varying()) {
    if (encoding_.space().parameters()[index].kind() != Kind::kContinuous ||
        std::isnan(point[index])) {
      continue;
    }
    const double length = encoding_.Lengthscale(index, problem.kernel);
    const auto [low, high] = problem.moves.Range(index, *candidate.anchor);
    indices.push_back(index);
    lengths.push_back(length);
    best.push_back(candidate.units[index] / length);
    options.lower.push_back(low / length);
    options.upper.push_back(high / length);
  }
  if (indices.empty()) return;

  const auto move_to = [&](std::span<const double> x) {
    for (size_t i = 0; i < x.size(); ++i) {
      // Rounding must not leave a point just short of its bound.
      const double unit = x[i] * lengths[i];
      candidate.units[indices[i]] = unit > 1 - 1e-12 ? 1 : std::max(unit, 0.0);
    }
  };
  std::vector<double> by_feature(encoding_.layout().columns());
  const auto objective = [&](std::span<const double> x,
                             std::span<double> gradient) {
    move_to(x);
    features_.clear();
    encoding_.AppendFeatures(candidate.units, features_);
    const double score =
        problem.acquisition.ScoreWithGradient(features_, by_feature);
    for (size_t i = 0; i < x.size(); ++i) {
      gradient[i] =
          lengths[i] * encoding_.Derivative(indices[i], features_, by_feature);
    }
    return score;
  };
  gp::Maximize(objective, options, best);
  move_to(best);
}

bool AcquisitionSearch::SweepDiscrete(const Problem& problem,
                                      Candidate& candidate) {
  AddToPool() = candidate;
  const Point point = encoding_.ToPoint(candidate.units);
  for (const int index : encoding_.varying()) {
    if (encoding_.space().parameters()[index].kind() == Kind::kContinuous ||
        std::isnan(point[index])) {
      continue;
    }
    for (const double unit : problem.moves.Alternatives(index, candidate)) {
      (AddToPool() = candidate).units[index] = unit;
    }
  }
  for (int i = 0; problem.repair && i < kRepairsOfClimb; ++i) {
    AddToPool() = candidate;
  }
  const size_t best = ScorePool(problem);
  candidate = pool_[best];
  return best != 0;
}

Candidate& AcquisitionSearch::AddToPool() {
  if (pool_size_ == pool_.size()) pool_.emplace_back();
  return pool_[pool_size_++];
}

void AcquisitionSearch::EncodePool(const Problem& problem) {
  features_.clear();
  for (size_t i = 0; i < pool_size_; ++i) {
    if (problem.repair && !problem.repair(pool_[i].units)) broken_.push_back(i);
    encoding_.AppendFeatures(pool_[i].units, features_);
  }
}

size_t AcquisitionSearch::ScorePool(const Problem& problem) {
  EncodePool(problem);
  Rank(problem, pool_size_);
  for (const size_t index : order_) {
    if (leaders_.size() == most_leaders_ &&
        scores_[index] <= leaders_.back().score) {
      break;
    }
    Offer(problem, index);
  }
  pool_size_ = 0;
  return order_.front();
}

void AcquisitionSearch::Offer(const Problem& problem, size_t index) {
  const size_t columns = encoding_.layout().columns();
  const auto features = std::span(features_).subspan(index * columns, columns);
  const auto is_near = [&](const Leader& leader) {
    return encoding_.Clearance(features, leader.features, kLeaderSpacing) <
           kLeaderSpacing;
  };
  const auto place = std::ranges::find_if(leaders_, [&](const Leader& leader) {
    return leader.score < scores_[index];
  });
  if (std::any_of(leaders_.begin(), place, is_near) ||
      !problem.admits(pool_[index].units, features)) {
    return;
  }
  const auto added = leaders_.insert(
      place,
      {pool_[index], {features.begin(), features.end()}, scores_[index]});
  leaders_.erase(std::remove_if(added + 1, leaders_.end(), is_near),
                 leaders_.end());
  if (leaders_.size() > most_leaders_) leaders_.pop_back();
}

}  // namespace kriger::search
