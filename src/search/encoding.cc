#include "search/encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace kriger::search {
namespace {

using Kind = Parameter::Kind;
using std::numbers::pi;

constexpr double kInactive = std::numeric_limits<double>::quiet_NaN();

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

Units Encoding::ToUnits(const Point& point) const {
  Units units = point;
  for (int index = 0; index < space_.dimensions(); ++index) {
    if (std::isnan(point[index])) continue;
    units[index] = space_.parameters()[index].ToUnit(point[index]);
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
      const double unit =
          continuous ? units[index] : levels_[index].UnitOf(level);
      row[column] = conditional ? std::sin(pi * unit) / pi : unit;
      if (conditional) row[column + 1] = std::cos(pi * unit) / pi;
    }
  }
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
