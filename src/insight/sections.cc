#include "insight/sections.h"

#include <algorithm>
#include <cmath>

namespace kriger::insight {
namespace {

constexpr int kSlicePoints = 61;
constexpr int kContourSide = 33;
// Deviations on either side that hold 90% of a normal distribution.
constexpr double kBandWidth = 1.645;

bool IsActive(const Sample& sample, const Units& units, int parameter) {
  return !std::isnan(sample.encoding().ToPoint(units)[parameter]);
}

void Activate(const Sample& sample, int index, Units& units) {
  const int parent = sample.space().ParentOf(index);
  if (parent < 0) return;
  Activate(sample, parent, units);
  const Parameter& chooser = sample.space().parameters()[parent];
  for (const auto& value :
       sample.space().parameters()[index].spec().when().values()) {
    if (IsActive(sample, units, index)) return;
    if (const auto coordinate = chooser.Encode(value); coordinate.ok()) {
      units[parent] = chooser.ToUnit(*coordinate);
    }
  }
}

}  // namespace

std::vector<double> GridOf(const Parameter& parameter, int count) {
  std::vector<double> grid;
  if (parameter.size() > 0 && parameter.size() <= count) {
    for (int i = 0; i < parameter.size(); ++i) grid.push_back(parameter.At(i));
    return grid;
  }
  for (int i = 0; i < count; ++i) {
    const double coordinate = parameter.FromUnit(i / (count - 1.0));
    if (grid.empty() || coordinate > grid.back()) grid.push_back(coordinate);
  }
  return grid;
}

std::vector<Units> Along(const SearchSpace& space, const Units& through,
                         int parameter, std::span<const double> coordinates) {
  std::vector<Units> points(coordinates.size(), through);
  for (size_t i = 0; i < points.size(); ++i) {
    points[i][parameter] = space.parameters()[parameter].ToUnit(coordinates[i]);
  }
  return points;
}

v1::Slice SliceOf(MetricModel& model, const Units& through, int parameter) {
  const SearchSpace& space = model.sample().space();
  const Parameter& axis = space.parameters()[parameter];
  Units start = through;
  Activate(model.sample(), parameter, start);
  const std::vector<double> grid = GridOf(axis, kSlicePoints);
  v1::Slice slice;
  slice.set_parameter(axis.name());
  for (const double coordinate : grid) {
    *slice.add_values() = axis.Decode(coordinate);
  }
  for (const auto& [mean, deviation] :
       model.Predict(Along(space, start, parameter, grid))) {
    const double better = model.ValueOf(mean + kBandWidth * deviation);
    const double worse = model.ValueOf(mean - kBandWidth * deviation);
    slice.add_median(model.ValueOf(mean));
    slice.add_low(std::min(better, worse));
    slice.add_high(std::max(better, worse));
  }
  return slice;
}

v1::Contour ContourOf(MetricModel& model, const Units& through, int x, int y) {
  const Sample& sample = model.sample();
  const Parameter& x_axis = sample.space().parameters()[x];
  const Parameter& y_axis = sample.space().parameters()[y];
  Units start = through;
  // Twice, in case the second's parents have switched the first off again.
  for (const int index : {x, y, x}) Activate(sample, index, start);
  const std::vector<double> x_grid = GridOf(x_axis, kContourSide);
  v1::Contour contour;
  contour.set_x_parameter(x_axis.name());
  contour.set_y_parameter(y_axis.name());
  for (const double coordinate : x_grid) {
    *contour.add_x_values() = x_axis.Decode(coordinate);
  }
  for (const double coordinate : GridOf(y_axis, kContourSide)) {
    *contour.add_y_values() = y_axis.Decode(coordinate);
    start[y] = y_axis.ToUnit(coordinate);
    const std::vector<Units> points = Along(sample.space(), start, x, x_grid);
    const std::vector<Posterior> posteriors = model.Predict(points);
    for (size_t i = 0; i < points.size(); ++i) {
      const bool exists =
          IsActive(sample, points[i], x) && IsActive(sample, points[i], y);
      contour.add_median(exists ? model.ValueOf(posteriors[i].mean) : NAN);
    }
  }
  return contour;
}

}  // namespace kriger::insight
