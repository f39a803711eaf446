#ifndef KRIGER_STOPPING_FORECASTER_H_
#define KRIGER_STOPPING_FORECASTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kriger/v1/config.pb.h"
#include "stopping/gap_scale.h"
#include "stopping/history.h"
#include "stopping/rung.h"
#include "stopping/sketch.h"

namespace kriger::stopping {

// One other trial is too little evidence.
inline constexpr size_t kLeastPrecedents = 2;

// What is expected of a running trial, in scores.
struct Prediction {
  // The final score, and one deviation down and up.
  double score = 0;
  double pessimistic = 0;
  double optimistic = 0;
  // To beat the best final score by `margin`.
  double chance = 0;
  double margin = 0;

  // What it has cost to come here, where the first rung costs 1.
  double cost = 1;
  // As in Rung.
  double share_ahead = 0;
  double trust = 1;
  const EndedTrial* closest = nullptr;
  double closest_level = 0;
  // How many ended trials the forecast has seen.
  size_t trials = 0;
};

// Forecasts final scores, with a Rung at each checkpoint of the usual trial.
//
// Few trials finish, so the rungs are fitted from the last to the first: a
// trial that was stopped at one is forecast there, and then serves as a
// precedent, with that variance, at the rungs before.
class Forecaster {
 public:
  Forecaster(const History& history, const v1::HyperparameterSpec& spec);

  // To be called for each trial that the history is given.
  void NoteNewTrial();

  // From the last rung that the curve has passed; nothing while that has too
  // few precedents. `margin` is on the gap scale, and shrinks with the way
  // left.
  std::optional<Prediction> Predict(const Sketch& sketch, double margin = 0);

 private:
  // The history as it was when a fit last became due. That depends on the ended
  // trials alone, and not on when the fit is carried out.
  struct Basis {
    size_t trials = 0;
    double reports = 0;
    const EndedTrial* best = nullptr;
    const EndedTrial* usual = nullptr;
    Axis axis = &Place::step;
  };

  // The latest trials that have reached a rung.
  struct Field {
    std::vector<size_t> trials;
    std::vector<Reading> readings;
    size_t started = 0;
  };

  void Fit();
  void PlaceRungs();
  Field FieldAt(const Rung& rung) const;
  GapScale ScaleFor(const std::vector<Field>& fields) const;

  const History& history_;
  // No rung lies before it.
  const int64_t min_step_;
  // Multiplies the variances.
  const double doubt_;
  size_t noted_trials_ = 0;
  double noted_reports_ = 0;
  Basis basis_;
  bool is_fitted_ = true;
  GapScale scale_;
  std::vector<Rung> rungs_;
};

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_FORECASTER_H_
