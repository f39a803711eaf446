#include "search/allowed_sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "search/allowed_walk.h"
#include "search/points.h"

namespace kriger::search {
namespace {

// A group is common if a few blind draws in so many are allowed. It is worth
// listing unless they come much more often.
constexpr int kSurveyHits = 3;
constexpr int kCommonDraws = 20000;
constexpr int kAbundantDraws = 200;
constexpr int kMaxDraws = 10 * kCommonDraws;

constexpr size_t kMaxListed = 20000;
constexpr int64_t kListingWork = 300'000;

// Allowed draws before the space is taken to be nearly used up.
constexpr int kUntriedDraws = 32;

// Efforts of FindAllowedPoint.
constexpr int kQuickEffort = 120;
constexpr int kFullEffort = 2000;
constexpr int kNearestTries = 16;
constexpr int kBisections = 12;

uint64_t SeedFrom(Random& random) { return random.Below(size_t{1} << 52); }

bool IsContinuous(const SearchSpace& space, int index) {
  return space.parameters()[index].size() == 0;
}

// The chance that a blind draw gives the parameter this value.
double ChanceOf(const Parameter& parameter, double coordinate) {
  if (std::isnan(coordinate)) return 1;
  const int64_t level = parameter.IndexOf(coordinate);
  const auto edge = [&](int64_t neighbour) {
    return std::midpoint(parameter.ToUnit(coordinate),
                         parameter.ToUnit(parameter.At(neighbour)));
  };
  return (level + 1 < parameter.size() ? edge(level + 1) : 1) -
         (level > 0 ? edge(level - 1) : 0);
}

// Moves the continuous parameters of `allowed` as far towards `goal` as it may.
void Approach(const SearchSpace& space, const Point& goal, Point& allowed) {
  Point beyond = allowed;
  bool can_move = false;
  for (int index = 0; index < space.dimensions(); ++index) {
    if (IsContinuous(space, index) &&
        std::abs(goal[index] - allowed[index]) > 0) {
      beyond[index] = goal[index];
      can_move = true;
    }
  }
  Point middle = allowed;
  for (int step = 0; can_move && step < kBisections; ++step) {
    std::ranges::transform(
        allowed, beyond, middle.begin(),
        [](double a, double b) { return std::midpoint(a, b); });
    (space.Allows(middle) ? allowed : beyond) = middle;
  }
}

}  // namespace

std::optional<Point> AllowedSampler::Untried(const History& history,
                                             Random& random) {
  if (!space_.is_constrained()) {
    return RandomUntriedPoint(space_, history, random);
  }
  std::optional<Point> tried;
  for (int draw = 0; draw < kUntriedDraws; ++draw) {
    std::optional<Point> point = Draw(random);
    if (!point) continue;
    if (!history.Contains(*point)) return point;
    tried = std::move(point);
  }
  return WalkToUntried(history, tried.value_or(FirstPoint(space_)));
}

std::optional<Point> AllowedSampler::Nearest(const Point& point,
                                             Random& random) const {
  if (space_.Allows(point)) return point;
  std::optional<Point> nearest;
  double least = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < kNearestTries; ++attempt) {
    std::optional<Point> found =
        FindAllowedPoint(space_, point, SeedFrom(random), kFullEffort);
    if (!found) continue;
    double distance = 0;
    for (int index = 0; index < space_.dimensions(); ++index) {
      const Parameter& parameter = space_.parameters()[index];
      if (std::isnan(point[index]) || (*found)[index] == point[index]) continue;
      if (parameter.DefaultCoordinate() == point[index]) {
        distance += space_.dimensions();
      }
      distance += std::isnan((*found)[index])
                      ? 1
                      : std::pow(parameter.ToUnit((*found)[index]) -
                                     parameter.ToUnit(point[index]),
                                 2);
    }
    if (distance < least) {
      least = distance;
      nearest = std::move(found);
    }
  }
  return nearest;
}

std::optional<Point> AllowedSampler::Near(const Point& point,
                                          Random& random) const {
  std::optional<Point> found =
      FindAllowedPoint(space_, point, SeedFrom(random), kQuickEffort);
  if (found && random.Below(2) == 0) Approach(space_, point, *found);
  return found;
}

void AllowedSampler::FormGroups() {
  const auto& constraints = space_.constraints()->all();
  std::vector<int> labels(space_.dimensions());
  std::iota(labels.begin(), labels.end(), 0);
  for (const auto& constraint : constraints) {
    for (const int index : constraint.parameters) {
      const int merged = labels[index];
      const int kept = labels[constraint.parameters.front()];
      std::ranges::replace(labels, merged, kept);
    }
  }
  groups_.emplace();
  for (int label = 0; label < space_.dimensions(); ++label) {
    Group group;
    for (const auto& constraint : constraints) {
      if (!constraint.parameters.empty() &&
          labels[constraint.parameters.front()] == label) {
        group.constraints.push_back(&constraint);
      }
    }
    if (group.constraints.empty()) continue;
    for (const int index : space_.parents_first()) {
      if (labels[index] == label) group.parameters.push_back(index);
    }
    Survey(group);
    groups_->push_back(std::move(group));
  }
}

void AllowedSampler::Survey(Group& group) const {
  Random random(0);
  Point point = FirstPoint(space_);
  const auto hits_within = [&](int draws) {
    int hits = 0;
    while (hits < kSurveyHits && Redraw(group, draws, random, point)) ++hits;
    return hits == kSurveyHits;
  };
  group.is_common = hits_within(kAbundantDraws);
  if (!group.is_common) List(group);
  if (!group.is_common && group.listed.empty()) {
    group.is_common = hits_within(kCommonDraws);
  }
}

void AllowedSampler::List(Group& group) const {
  if (std::ranges::any_of(group.parameters, [&](int index) {
        return IsContinuous(space_, index);
      })) {
    return;
  }
  double sum = 0;
  const auto add = [&](const Point& point) {
    double chance = 1;
    Point& values = group.listed.emplace_back();
    for (const int index : group.parameters) {
      values.push_back(point[index]);
      chance *= ChanceOf(space_.parameters()[index], point[index]);
    }
    group.chances.push_back(sum += chance);
    return group.listed.size() < kMaxListed;
  };
  if (AllowedWalk(space_, group.parameters)
          .Run(FirstPoint(space_), kListingWork, add) !=
      AllowedWalk::End::kFinished) {
    group.listed = {};
    group.chances = {};
  }
}

bool AllowedSampler::Redraw(const Group& group, int draws, Random& random,
                            Point& point) const {
  for (int draw = 0; draw < draws; ++draw) {
    for (const int index : group.parameters) {
      point[index] = space_.IsActive(index, point)
                         ? space_.parameters()[index].FromUnit(random.Uniform())
                         : NAN;
    }
    if (std::ranges::all_of(group.constraints, [&](const auto* constraint) {
          return constraints::Violation(constraint->condition, point) == 0;
        })) {
      return true;
    }
  }
  return false;
}

std::optional<Point> AllowedSampler::Draw(Random& random) {
  if (!groups_) FormGroups();
  Point point(space_.dimensions(), NAN);
  for (const Group& group : *groups_) {
    if (group.listed.empty()) {
      Redraw(group, group.is_common ? kMaxDraws : 1, random, point);
      continue;
    }
    const auto row =
        std::ranges::lower_bound(group.chances,
                                 random.Uniform() * group.chances.back()) -
        group.chances.begin();
    for (size_t i = 0; i < group.parameters.size(); ++i) {
      point[group.parameters[i]] = group.listed[row][i];
    }
  }
  space_.SettleChildren(point, [&] { return random.Uniform(); });
  std::optional<Point> found =
      FindAllowedPoint(space_, point, SeedFrom(random), kFullEffort);
  return found ? found : AroundWitness(random);
}

std::optional<Point> AllowedSampler::AroundWitness(Random& random) {
  if (!witness_) witness_ = SeekAllowedPoint(space_);
  if (!witness_->point) return std::nullopt;
  // Each parameter in turn takes the largest of ever smaller steps that leaves
  // the point allowed.
  Point point = *witness_->point;
  for (const int index : space_.parents_first()) {
    const Parameter& parameter = space_.parameters()[index];
    if (std::isnan(point[index])) continue;
    const double unit = parameter.ToUnit(point[index]);
    for (int halvings = 0; halvings < 30; halvings += 2) {
      Point moved = point;
      moved[index] = parameter.FromUnit(
          std::lerp(unit, random.Uniform(), std::ldexp(1, -halvings)));
      space_.SettleChildren(moved, [&] { return random.Uniform(); });
      if (!space_.Allows(moved)) continue;
      point = std::move(moved);
      break;
    }
  }
  return point;
}

std::optional<Point> AllowedSampler::WalkToUntried(const History& history,
                                                   Point start) const {
  // Continuous parameters keep their values from the start.
  std::vector<int> finite = space_.parents_first();
  std::erase_if(finite, [&](int index) { return IsContinuous(space_, index); });
  std::optional<Point> untried;
  Random random(history.size());
  const auto goes_on = [&](Point point) {
    space_.SettleChildren(point, [&] { return random.Uniform(); });
    if (space_.Allows(point) && !history.Contains(point)) untried = point;
    return !untried;
  };
  // With those, the walk cannot heed every constraint, so visits are work too.
  int64_t visits = history.size() + kListingWork;
  const auto visit = [&](const Point& point) {
    return goes_on(point) && --visits > 0;
  };
  AllowedWalk walk(space_, finite);
  if (walk.Run(start, AllowedWalk::kPatience, visit) ==
      AllowedWalk::End::kFinished) {
    const Point first = FirstPoint(space_);
    for (const int index : finite) start[index] = first[index];
    visits = history.size() + kListingWork;
    walk.Run(start, AllowedWalk::kPatience, visit);
  }
  return untried;
}

}  // namespace kriger::search
