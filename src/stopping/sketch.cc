#include "stopping/sketch.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace kriger::stopping {
namespace {

constexpr size_t kWindowsPerCurve = 16;
// A longer window is sampled, so that a point costs the same at any step.
constexpr size_t kSamplesPerWindow = 32;

std::optional<Point> PointAfter(const Series& curve, const Objective& objective,
                                size_t reports) {
  const size_t window = std::max<size_t>(reports / kWindowsPerCurve, 1);
  const size_t stride = (window - 1) / kSamplesPerWindow + 1;
  double sum = 0;
  int count = 0;
  for (size_t back = 0; back < window; back += stride) {
    const double value = curve.samples()[reports - 1 - back].value;
    if (!std::isfinite(value)) continue;
    sum += Bounded(objective.Score(value));
    ++count;
  }
  if (count == 0) return std::nullopt;
  const Series::Range range = *curve.RangeOfFirst(reports);
  const double best = Bounded(
      std::max(objective.Score(range.lowest), objective.Score(range.highest)));
  return Point{.place = {static_cast<double>(curve.samples()[reports - 1].step),
                         static_cast<double>(reports)},
               .level = objective.best_counts() ? best : sum / count,
               .best = best,
               .mean = Bounded(objective.Score(range.mean))};
}

Point Between(const Point& from, const Point& to, Axis axis, double position) {
  const double share =
      (position - from.place.*axis) / (to.place.*axis - from.place.*axis);
  const auto mix = [share](double a, double b) { return a + share * (b - a); };
  return {.place = {mix(from.place.step, to.place.step),
                    mix(from.place.reports, to.place.reports)},
          .level = mix(from.level, to.level),
          .best = mix(from.best, to.best),
          .mean = mix(from.mean, to.mean)};
}

// The highest steps round up to 2^63 as doubles.
int64_t ToInteger(double whole) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  return whole >= static_cast<double>(kMax) ? kMax
                                            : static_cast<int64_t>(whole);
}

}  // namespace

int64_t NextCheckpoint(int64_t reports) {
  int64_t checkpoint = 1;
  while (checkpoint <= reports) {
    checkpoint += std::max<int64_t>(checkpoint / 4, 1);
  }
  return checkpoint;
}

Sketch SketchOf(const Series& curve, const Objective& objective) {
  Sketch sketch;
  const int64_t length = std::ssize(curve.samples());
  for (int64_t reports = 0; reports < length;) {
    reports = std::min(NextCheckpoint(reports), length);
    if (const auto point = PointAfter(curve, objective, reports)) {
      sketch.push_back(*point);
    }
  }
  return sketch;
}

std::optional<Point> PointAt(const Sketch& sketch, Axis axis, double position) {
  const auto after = std::ranges::partition_point(
      sketch, [&](const Point& point) { return point.place.*axis < position; });
  if (after == sketch.end()) return std::nullopt;
  if (after->place.*axis == position) return *after;
  if (after == sketch.begin()) return std::nullopt;
  return Between(after[-1], *after, axis, position);
}

std::optional<Point> PointAt(const Series& curve, const Objective& objective,
                             Axis axis, double position) {
  if (curve.empty() || EndOf(curve).*axis < position) return std::nullopt;
  const auto is_before = [position](const Series::Sample& sample) {
    return static_cast<double>(sample.step) < position;
  };
  const size_t reports =
      axis == &Place::reports
          ? static_cast<size_t>(std::max(std::ceil(position), 1.0))
          : 1 + (std::ranges::partition_point(curve.samples(), is_before) -
                 curve.samples().begin());
  const std::optional<Point> after = PointAfter(curve, objective, reports);
  if (!after || after->place.*axis == position) return after;
  if (reports == 1) return std::nullopt;
  const std::optional<Point> before = PointAfter(curve, objective, reports - 1);
  if (!before) return std::nullopt;
  return Between(*before, *after, axis, position);
}

internal::CurveSketch ToProto(const Sketch& sketch) {
  internal::CurveSketch stored;
  for (const Point& point : sketch) {
    stored.add_steps(ToInteger(point.place.step));
    stored.add_reports(ToInteger(point.place.reports));
    stored.add_levels(point.level);
    stored.add_bests(point.best);
    stored.add_means(point.mean);
  }
  return stored;
}

Sketch FromProto(const internal::CurveSketch& stored) {
  Sketch sketch;
  sketch.reserve(stored.steps_size());
  for (int i = 0; i < stored.steps_size(); ++i) {
    sketch.push_back({.place = {static_cast<double>(stored.steps(i)),
                                static_cast<double>(stored.reports(i))},
                      .level = stored.levels(i),
                      .best = stored.bests(i),
                      .mean = stored.means(i)});
  }
  return sketch;
}

}  // namespace kriger::stopping
