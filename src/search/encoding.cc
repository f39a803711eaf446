#include "search/encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace kriger::search {
namespace {

using Kind = Parameter::Kind;
using std::numbers::pi;

// The levels of an inactive category, and of one whose value is not known.
constexpr double kInactiveLevel = -1;
constexpr double kUnknownLevel = -2;

// How far beyond its ends the half circle goes on, well short of closing.
constexpr double kLongestArc = 0.4;

bool IsValueOf(const Parameter& parameter, double coordinate) {
  return parameter.size() > 0
             ? parameter.At(parameter.IndexOf(coordinate)) == coordinate
             : parameter.FromUnit(0) <= coordinate &&
                   coordinate <= parameter.FromUnit(1);
}

// A number's place on the parameter's scale, whether it is one of its values or
// not. NaN if it has none.
double LooseUnit(const Parameter& parameter, double coordinate) {
  const double unit = parameter.ToUnit(coordinate);
  if (parameter.size() < 2) return unit;
  const int64_t level = parameter.IndexOf(coordinate);
  const double nearest = parameter.At(level);
  if (unit != parameter.ToUnit(nearest)) return unit;
  // A list without a scale knows only positions, so this goes by a neighbour.
  const bool upwards =
      level == 0 || (coordinate > nearest && level + 1 < parameter.size());
  const double neighbour = parameter.At(upwards ? level + 1 : level - 1);
  return unit + (coordinate - nearest) / (neighbour - nearest) *
                    (parameter.ToUnit(neighbour) - unit);
}

// Distances beyond the bounds shrink, the more the larger they are.
double Squashed(double unit, bool on_circle) {
  const double inside = std::clamp(unit, 0.0, 1.0);
  const double beyond = std::clamp(unit - inside, -1e6, 1e6);
  return inside + (on_circle ? kLongestArc * std::tanh(beyond / kLongestArc)
                             : 2 * std::asinh(beyond / 2));
}

}  // namespace

Encoding::Encoding(const SearchSpace& space)
    : space_(space),
      in_condition_(space.dimensions()),
      columns_(space.dimensions(), -1),
      parents_(space.dimensions()) {
  for (int index = 0; index < space.dimensions(); ++index) {
    if (space.parameters()[index].size() != 1) varying_.push_back(index);
    levels_.emplace_back(space.parameters()[index]);
    if (const int parent = space.ParentOf(index); parent >= 0) {
      in_condition_[index] = in_condition_[parent] = 1;
    }
  }
  const auto is_categorical = [&](int index) {
    return space.parameters()[index].kind() == Kind::kCategorical;
  };
  for (const int index : varying_) {
    if (!is_categorical(index) && space.ParentOf(index) < 0)
      AddColumns(index, 1);
  }
  layout_.plain_columns = layout_.columns();
  for (const int index : varying_) {
    if (!is_categorical(index) && space.ParentOf(index) >= 0)
      AddColumns(index, 2);
  }
  layout_.numeric_columns = layout_.columns();
  for (const int index : varying_) {
    if (is_categorical(index)) AddColumns(index, 1);
  }
}

void Encoding::AddColumns(int index, int count) {
  columns_[index] = layout_.columns();
  layout_.lengthscale_of.resize(layout_.columns() + count,
                                layout_.lengthscales++);
}

Encoding::Place Encoding::PlaceOf(const Point& point) const {
  Place place = Place::kInside;
  for (int index = 0; index < space_.dimensions(); ++index) {
    const Parameter& parameter = space_.parameters()[index];
    if (!space_.IsActive(index, point)) continue;
    if (std::isnan(point[index])) return Place::kUnclear;
    if (IsValueOf(parameter, point[index])) continue;
    if (parameter.size() == 1) return Place::kUnclear;
    place = Place::kOutside;
  }
  return place;
}

Units Encoding::ToUnits(const Point& point) const {
  Units units = point;
  for (int index = 0; index < space_.dimensions(); ++index) {
    if (std::isnan(point[index])) continue;
    const Parameter& parameter = space_.parameters()[index];
    const bool is_unlisted =
        parameter.kind() == Kind::kCategorical &&
        point[index] >= static_cast<double>(parameter.size());
    units[index] = is_unlisted
                       ? kInactive
                       : std::clamp(parameter.ToUnit(point[index]), 0.0, 1.0);
  }
  return units;
}

Point Encoding::ToPoint(std::span<const double> units) const {
  Point point(space_.dimensions(), kInactive);
  for (const int index : space_.parents_first()) {
    if (!space_.IsActive(index, point)) continue;
    const Parameter& parameter = space_.parameters()[index];
    point[index] = parameter.kind() == Kind::kContinuous
                       ? parameter.FromUnit(units[index])
                       : parameter.At(levels_[index].NearestTo(units[index]));
  }
  return point;
}

// A conditional number lies on a half circle of length 1, whose centre stands
// for "inactive": equally far from every value, and still Euclidean, so that
// the kernel stays positive definite. An inactive category is one more level.
void Encoding::AppendFeatures(std::span<const double> units,
                              std::vector<double>& features) const {
  features.resize(features.size() + layout_.columns());
  const std::span<double> row = std::span(features).last(layout_.columns());
  for (const int index : space_.parents_first()) {
    const Parameter& parameter = space_.parameters()[index];
    const bool conditional = space_.ParentOf(index) >= 0;
    const bool active = !conditional || space_.IsActive(index, parents_);
    const bool continuous = parameter.kind() == Kind::kContinuous;
    const int64_t level =
        continuous || !active ? -1 : levels_[index].NearestTo(units[index]);
    if (in_condition_[index] != 0 && !continuous) {
      parents_[index] = active ? parameter.At(level) : kInactive;
    }
    const int column = columns_[index];
    if (column < 0) continue;
    if (parameter.kind() == Kind::kCategorical) {
      row[column] = static_cast<double>(level);
    } else if (active) {
      SetNumber(index, continuous ? units[index] : levels_[index].UnitOf(level),
                row);
    }
  }
}

Encoding::Place Encoding::AppendFeaturesOf(
    const Point& point, std::vector<double>& features) const {
  const Place place = PlaceOf(point);
  if (place == Place::kInside) {
    AppendFeatures(ToUnits(point), features);
    return place;
  }
  features.resize(features.size() + layout_.columns());
  const std::span<double> row = std::span(features).last(layout_.columns());
  for (const int index : varying_) {
    const Parameter& parameter = space_.parameters()[index];
    const bool active = space_.IsActive(index, point);
    const bool known = !std::isnan(point[index]);
    if (parameter.kind() == Kind::kCategorical) {
      row[columns_[index]] = !active ? kInactiveLevel
                             : known ? point[index]
                                     : kUnknownLevel;
    } else if (active) {
      const double unit =
          known ? LooseUnit(parameter, point[index]) : kInactive;
      const bool on_circle = space_.ParentOf(index) >= 0;
      SetNumber(index, std::isnan(unit) ? 0.5 : Squashed(unit, on_circle), row);
    }
  }
  return place;
}

inline void Encoding::SetNumber(int index, double unit,
                                std::span<double> row) const {
  const int column = columns_[index];
  if (space_.ParentOf(index) < 0) {
    row[column] = unit;
    return;
  }
  row[column] = std::sin(pi * unit) / pi;
  row[column + 1] = std::cos(pi * unit) / pi;
}

double Encoding::Derivative(int index, std::span<const double> features,
                            std::span<const double> gradient) const {
  const int column = columns_[index];
  if (space_.ParentOf(index) < 0) return gradient[column];
  return pi * (gradient[column] * features[column + 1] -
               gradient[column + 1] * features[column]);
}

double Encoding::SquaredDistance(const double* one, const double* other,
                                 double enough) const {
  double sum = 0;
  for (int column = 0; column < layout_.columns() && sum <= enough; ++column) {
    // Numbers differ by at most 1 anyway, and categories by at least 1.
    const double difference = one[column] - other[column];
    sum += std::min(difference * difference, 1.0);
  }
  return sum;
}

double Encoding::Clearance(std::span<const double> features,
                           std::span<const double> rows, double limit) const {
  const double squared_limit = limit * limit;
  double least = squared_limit;
  for (size_t row = 0; row < rows.size(); row += features.size()) {
    least =
        std::min(least, SquaredDistance(features.data(), &rows[row], least));
  }
  return least < squared_limit ? std::sqrt(least) : limit;
}

}  // namespace kriger::search
