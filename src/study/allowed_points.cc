#include "study/allowed_points.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "study/parameter_constraints.h"

namespace kriger {
namespace {

using Constraint = ParameterConstraints::Constraint;

// In evaluations of one term: for the local searches, and for trying all.
constexpr int64_t kSearchWork = 8'000'000;
constexpr int64_t kEnumerationWork = 40'000'000;
constexpr int kEffortPerStart = 2000;
// Moves without progress, after which one is taken whatever it does.
constexpr int kPatience = 40;
constexpr int kMaxSecantSteps = 12;

// The standard fixes this engine's numbers, but not its distributions'.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double Unit() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  size_t Below(size_t count) { return engine_() % count; }

 private:
  std::mt19937_64 engine_;
};

Point RandomPoint(const SearchSpace& space, Dice& dice) {
  std::vector<double> units(space.dimensions());
  for (double& unit : units) unit = dice.Unit();
  return space.FromUnits(units);
}

// Descends on the violation by one or two parameters at a time.
class Repair {
 public:
  Repair(const SearchSpace& space, Point start, uint64_t seed, int effort)
      : space_(space), dice_(seed), effort_(effort), point_(std::move(start)) {}

  std::optional<Point> Run() {
    violation_ = Evaluate(point_);
    for (int stale = 0; violation_ > 0 && effort_ > 0;) {
      const double before = violation_;
      Move(/*forced=*/stale == kPatience);
      stale = violation_ < 0.99 * before || stale == kPatience ? 0 : stale + 1;
    }
    return violation_ == 0 ? std::optional(std::move(point_)) : std::nullopt;
  }

 private:
  double Evaluate(const Point& point) {
    --effort_;
    return space_.Violation(point);
  }

  // An active parameter of a constraint, or -1 if that has none.
  int ChooseParameter(bool of_a_broken_one) {
    const std::vector<Constraint>& all = space_.constraints()->all();
    size_t at = dice_.Below(all.size());
    while (of_a_broken_one &&
           constraints::Violation(all[at].condition, point_) == 0) {
      at = (at + 1) % all.size();
    }
    std::vector<int> active = all[at].parameters;
    std::erase_if(active, [this](int i) { return std::isnan(point_[i]); });
    return active.empty() ? -1 : active[dice_.Below(active.size())];
  }

  // Steps are of every size from a thousandth of the range to all of it.
  double Nudged(const Parameter& parameter, double coordinate, bool anywhere) {
    if (anywhere || parameter.kind() == Parameter::Kind::kCategorical) {
      return parameter.FromUnit(dice_.Unit());
    }
    const int direction = dice_.Below(2) == 0 ? -1 : 1;
    const double moved =
        parameter.FromUnit(parameter.ToUnit(coordinate) +
                           direction * std::exp2(-10 * dice_.Unit()));
    if (moved != coordinate || parameter.size() == 0) return moved;
    return parameter.At(std::clamp<int64_t>(
        parameter.IndexOf(coordinate) + direction, 0, parameter.size() - 1));
  }

  void Move(bool forced) {
    Point next = point_;
    const int changes = dice_.Below(4) == 0 ? 2 : 1;
    int index = -1;
    for (int change = 0; change < changes; ++change) {
      // A constraint that holds may be what bars the way to mending another.
      index = dice_.Below(4) == 0 ? ChooseParameter(false) : -1;
      if (index < 0) index = ChooseParameter(true);
      if (index < 0) {
        effort_ = 0;
        return;
      }
      next[index] = Nudged(space_.parameters()[index], point_[index], forced);
    }
    space_.SettleChildren(next, [&] { return dice_.Unit(); });
    double violation = Evaluate(next);
    if (forced || violation <= violation_) {
      std::swap(point_, next);
      std::swap(violation_, violation);
    }
    if (!forced && changes == 1) FollowSecant(index, next[index], violation);
  }

  // An equality is met only by aiming at it. The violation is the size of some
  // f, whose root lies beyond the present point or between it and `other`.
  void FollowSecant(int index, double other, double other_violation) {
    const Parameter& parameter = space_.parameters()[index];
    if (parameter.kind() == Parameter::Kind::kCategorical) return;
    for (int step = 0; step < kMaxSecantSteps && violation_ > 0; ++step) {
      const double here = point_[index];
      const double own = violation_;
      const auto aim = [&](double at_other) {
        return TryValue(index, here + (other - here) * own / (own - at_other));
      };
      if (!aim(other_violation) && !aim(-other_violation)) return;
      other = here;
      other_violation = own;
    }
  }

  bool TryValue(int index, double value) {
    if (!std::isfinite(value)) return false;
    const Parameter& parameter = space_.parameters()[index];
    Point next = point_;
    next[index] =
        parameter.size() > 0
            ? parameter.At(parameter.IndexOf(value))
            : std::clamp(value, parameter.FromUnit(0), parameter.FromUnit(1));
    if (next[index] == point_[index]) return false;
    space_.SettleChildren(next, [&] { return dice_.Unit(); });
    const double violation = Evaluate(next);
    if (violation >= violation_) return false;
    point_ = std::move(next);
    violation_ = violation;
    return true;
  }

  const SearchSpace& space_;
  Dice dice_;
  int effort_;
  Point point_;
  double violation_ = 0;
};

// Tries the constrained parameters' values in order, and backs out as soon as a
// constraint has all its parameters and is broken.
class Enumeration {
 public:
  explicit Enumeration(const SearchSpace& space) : space_(space) {
    const std::vector<Constraint>& all = space.constraints()->all();
    std::set<int> named;
    for (const Constraint& constraint : all) {
      named.insert(constraint.parameters.begin(), constraint.parameters.end());
    }
    for (const int index : space.parents_first()) {
      if (named.contains(index)) order_.push_back(index);
    }
    due_.resize(order_.size() + 1);
    for (const Constraint& constraint : all) {
      size_t depth = order_.size();
      while (depth > 0 && !std::ranges::binary_search(constraint.parameters,
                                                      order_[depth - 1])) {
        --depth;
      }
      due_[depth].push_back(&constraint);
    }
  }

  Witness Run() {
    Dice dice(0);
    point_ = RandomPoint(space_, dice);
    if (!Descend(0)) return {.is_proven = is_complete_ && work_ > 0};
    space_.SettleChildren(point_, [&] { return dice.Unit(); });
    return {point_};
  }

 private:
  bool Descend(size_t depth) {
    --work_;
    for (const Constraint* constraint : due_[depth]) {
      work_ -= constraint->size;
      if (constraints::Violation(constraint->condition, point_) > 0) {
        return false;
      }
    }
    if (depth == order_.size()) return true;
    const int index = order_[depth];
    const Parameter& parameter = space_.parameters()[index];
    if (!space_.IsActive(index, point_)) {
      point_[index] = NAN;
      return Descend(depth + 1);
    }
    // Of a continuous parameter, only the bounds are tried.
    const bool is_finite = parameter.size() > 0;
    is_complete_ &= is_finite;
    for (int64_t i = 0; i < (is_finite ? parameter.size() : 2) && work_ > 0;
         ++i) {
      point_[index] = is_finite ? parameter.At(i)
                                : parameter.FromUnit(static_cast<double>(i));
      if (Descend(depth + 1)) return true;
    }
    return false;
  }

  const SearchSpace& space_;
  std::vector<int> order_;
  // By how many of `order_` must have their values first.
  std::vector<std::vector<const Constraint*>> due_;
  Point point_;
  int64_t work_ = kEnumerationWork;
  bool is_complete_ = true;
};

}  // namespace

std::optional<Point> FindAllowedPoint(const SearchSpace& space,
                                      const Point& start, uint64_t seed,
                                      int effort) {
  if (space.Allows(start)) return start;
  return Repair(space, start, seed, effort).Run();
}

Witness SeekAllowedPoint(const SearchSpace& space) {
  Dice dice(0);
  if (!space.is_constrained()) return {RandomPoint(space, dice)};
  const auto search = [&](uint64_t seed) {
    return FindAllowedPoint(space, RandomPoint(space, dice), seed,
                            kEffortPerStart);
  };
  if (std::optional<Point> point = search(0)) return {std::move(point)};
  Witness witness = Enumeration(space).Run();
  int64_t cost = 10 + space.dimensions();
  for (const Constraint& constraint : space.constraints()->all()) {
    cost += constraint.size;
  }
  const int64_t starts = 1 + kSearchWork / (cost * kEffortPerStart);
  for (int64_t seed = 1; seed <= starts && !witness.point && !witness.is_proven;
       ++seed) {
    witness.point = search(seed);
  }
  return witness;
}

}  // namespace kriger
