// What a study's curves at one checkpoint say about where a curve will end.
//
// Each earlier trial that went on from here is a precedent. It predicts that
// the new curve ends where it did itself, shifted for how the two differ now,
// and with more doubt the more they differ. The forecast is the mixture of
// these predictions, in which similar precedents weigh most. No form of curve
// is assumed: if the early leaders have lost, a new leader is expected to lose.

#ifndef KRIGER_STOPPING_RUNG_H_
#define KRIGER_STOPPING_RUNG_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "stopping/gap_scale.h"
#include "stopping/history.h"
#include "stopping/sketch.h"

namespace kriger::stopping {

// A final score on the gap scale. The variance is 0 if it has been seen.
struct Destination {
  double height = 0;
  double variance = 0;
};

// A curve at a rung, in scores.
struct Reading {
  double level = 0;
  // Since half the way here.
  double gain = 0;
  // Of its latest moves, the part that was undone by others.
  double jitter = 0;
};

class Rung {
 public:
  struct Outlook {
    Destination destination;
    // To end above the target.
    double chance = 0;
    // The most similar precedent with a final score, and its level here.
    const EndedTrial* closest = nullptr;
    double closest_level = 0;
  };

  // At point `index` of the usual trial's sketch, which is not its last.
  // `doubt` multiplies the variances.
  Rung(const Sketch& usual, size_t index, Axis axis, double doubt);

  double position() const { return position_; }
  double reports() const { return reports_; }
  // Of the usual trial, on a logarithmic scale of time: 1 early on, 0 at its
  // end.
  double way_left() const { return way_left_; }
  size_t precedents() const { return precedents_.size(); }
  // From 1 down to 0, where a better level here has meant a worse end.
  double trust() const { return trust_; }

  // Nothing if the curve does not span this rung.
  std::optional<Reading> Read(const Sketch& sketch) const;

  // A rung is set up by these three, in this order. `readings` are of all the
  // trials that came this far, out of `started`.
  void SetField(const GapScale& scale, const std::vector<Reading>& readings,
                size_t started);
  void AddPrecedent(const EndedTrial& trial, const Reading& reading,
                    Destination destination);
  void Calibrate();

  // Needs a precedent. `target` is on the gap scale.
  Outlook Predict(const Reading& reading, double target) const;

  // The most that a precedent has lost from here to its final score, or 0.
  double worst_fall() const { return worst_fall_; }

  // The share of the started trials whose trend leads higher than this one's.
  double ShareAhead(const Reading& reading) const;

 private:
  // On the gap scale; but the ranks, among the field, are normal scores.
  struct Shape {
    double height = 0;
    // The rise that is left if the curve keeps its pace on the gap scale, and
    // if it keeps it in scores. Only the second foresees that it passes the
    // best.
    double rise = 0;
    double reach = 0;
    double jitter = 0;
    double level_rank = 0;
    double gain_rank = 0;
  };

  struct Precedent {
    Shape shape;
    Destination destination;
    // By how much it ended above its promise.
    double offset = 0;
    const EndedTrial* trial = nullptr;
    double level = 0;
  };

  double Trend(const Reading& reading) const;
  Shape ShapeOf(const Reading& reading) const;
  double Distance(const Shape& a, const Shape& b) const;
  double Promise(const Shape& shape) const;
  double MeasureTrust() const;

  Axis axis_;
  double doubt_;
  double position_;
  double reports_;
  double halfway_;
  double way_left_;
  // The gain still to come, as a multiple of that since `halfway_`.
  double leverage_ = 0;
  // The part of a curve's jitter that may yet settle in its favour.
  double settling_;

  GapScale scale_;
  // Heights below it are not told apart.
  double floor_ = 0;
  // Sorted.
  std::vector<double> levels_;
  std::vector<double> gains_;
  std::vector<double> trends_;
  size_t started_ = 0;

  std::vector<Precedent> precedents_;
  // How far curves typically move from here to their end.
  double travel_ = 1;
  double trust_ = 1;
  double worst_fall_ = 0;
};

// The lowest destination, at which a diverged trial counts as ending.
double FloorHeight();

// The unit of the gap scale, given the median gap of the study's curves.
double UnitOfGaps(double median_gap);

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_RUNG_H_
