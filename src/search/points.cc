#include "search/points.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace kriger::search {
namespace {

// Random draws before the space is taken to be nearly used up.
constexpr int kDraws = 64;

std::optional<double> NextValue(const Parameter& parameter, double value) {
  const double highest = parameter.FromUnit(1);
  if (value >= highest) return std::nullopt;
  if (parameter.kind() == Parameter::Kind::kContinuous) {
    return std::nextafter(value, highest);
  }
  // A step finer than the doubles around it gives some values twice.
  for (int64_t index = parameter.IndexOf(value) + 1; index < parameter.size();
       ++index) {
    if (parameter.At(index) > value) return parameter.At(index);
  }
  return std::nullopt;
}

// Sets the parameters from place `first` of parents_first() to their lowest.
void ResetFrom(const SearchSpace& space, int first, Point& point) {
  for (int place = first; place < space.dimensions(); ++place) {
    const int index = space.parents_first()[place];
    point[index] = space.IsActive(index, point)
                       ? space.parameters()[index].FromUnit(0)
                       : kInactive;
  }
}

}  // namespace

Point DefaultPoint(const SearchSpace& space) {
  return *space.Encode(ParamMap(), SearchSpace::Missing::kFill);
}

bool HasDefaults(const SearchSpace& space) {
  return std::ranges::any_of(space.parameters(), [](const Parameter& of) {
    return of.spec().has_default_value();
  });
}

Point FirstPoint(const SearchSpace& space) {
  Point point(space.dimensions());
  ResetFrom(space, 0, point);
  return point;
}

bool Advance(const SearchSpace& space, Point& point) {
  for (int place = space.dimensions() - 1; place >= 0; --place) {
    const int index = space.parents_first()[place];
    if (std::isnan(point[index])) continue;
    if (const auto next = NextValue(space.parameters()[index], point[index])) {
      point[index] = *next;
      ResetFrom(space, place + 1, point);
      return true;
    }
  }
  ResetFrom(space, 0, point);
  return false;
}

std::optional<Point> RandomUntriedPoint(const SearchSpace& space,
                                        const History& history,
                                        Random& random) {
  std::vector<double> units(space.dimensions());
  Point point;
  for (int draw = 0; draw < kDraws; ++draw) {
    for (double& unit : units) unit = random.Uniform();
    point = space.FromUnits(units);
    if (!history.Contains(point)) return point;
  }
  // This many steps pass an untried point, or else go all the way round.
  for (int64_t step = 0; step < history.size(); ++step) {
    Advance(space, point);
    if (!history.Contains(point)) return point;
  }
  return std::nullopt;
}

}  // namespace kriger::search
