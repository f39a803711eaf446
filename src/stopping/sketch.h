// A learning curve reduced to a few points, ever further apart. Rules look at a
// trial only at these, and keep nothing else of it, so that neither their time
// nor their memory grows with more than the logarithm of its length.

#ifndef KRIGER_STOPPING_SKETCH_H_
#define KRIGER_STOPPING_SKETCH_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "kriger/internal/records.pb.h"
#include "study/objective.h"
#include "study/series.h"

namespace kriger::stopping {

// A score within bounds at which sums and differences of many are still finite.
inline double Bounded(double score) { return std::clamp(score, -1e300, 1e300); }

// How far a trial has come. Between two reports, both are fractional.
struct Place {
  double step = 0;
  // How many reports it has made.
  double reports = 0;
};

// Which of the two says that trials have come equally far.
using Axis = double Place::*;

// A curve at one place, in finite scores: higher is better.
struct Point {
  Place place;
  // The mean over the last sixteenth of the way here, which tames a noisy curve
  // and leaves a short one as it is. It is `best` if the best value counts.
  double level = 0;
  // Of all values so far.
  double best = 0;
  double mean = 0;
};

// By ascending place.
using Sketch = std::vector<Point>;

// The first checkpoint after this many reports. They lie at each of the first
// eight reports, and then a quarter apart: 10, 12, 15, 18, 22 and so on.
int64_t NextCheckpoint(int64_t reports);

// The curve at its checkpoints and at its end, where it is finite.
Sketch SketchOf(const Series& curve, const Objective& objective);

// Interpolated. There is none outside the curve's own span.
std::optional<Point> PointAt(const Sketch& sketch, Axis axis, double position);
std::optional<Point> PointAt(const Series& curve, const Objective& objective,
                             Axis axis, double position);

inline Place EndOf(const Series& curve) {
  return {static_cast<double>(curve.last().step),
          static_cast<double>(curve.samples().size())};
}

internal::CurveSketch ToProto(const Sketch& sketch);
Sketch FromProto(const internal::CurveSketch& stored);

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_SKETCH_H_
