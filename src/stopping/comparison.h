// The part in which the rules differ: how a trial is set against the others.

#ifndef KRIGER_STOPPING_COMPARISON_H_
#define KRIGER_STOPPING_COMPARISON_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "stopping/forecaster.h"
#include "stopping/history.h"
#include "stopping/sketch.h"
#include "stopping/stopping_rule.h"
#include "study/objective.h"

namespace kriger::stopping {

// What a comparison may draw on. The trial's last value is finite.
struct Evidence {
  // The trial's place on the history's axis: now, and before its new reports.
  double position() const { return EndOf(trial.curve).*history.axis(); }
  double PreviousPosition() const;
  bool HasReachedCheckpoint() const;

  // The latest ended trials, and some running ones, at this trial's position.
  std::vector<Point> Peers() const;
  Point OwnPoint() const;

  // A score as the metric's value, and "at step 3".
  std::string ValueText(double score) const;
  std::string StepText() const;

  const v1::HyperparameterSpec& spec;
  const Objective& objective;
  const History& history;
  Forecaster& forecaster;
  const RunningTrial& trial;
};

struct Finding {
  bool is_hopeless = false;
  std::string reason;
  // If the comparison has had it made.
  std::optional<Prediction> prediction = std::nullopt;
};

Finding TooFewPeers(size_t least);

struct Comparison {
  // Called for every report, so it must take next to no time.
  bool (*is_due)(const Evidence& evidence);
  // For a trial that has done `progress`, from 0 to 1, of the usual one.
  Finding (*compare)(const Evidence& evidence, double progress);
};

// Each is defined in the file of its name.
extern const Comparison kForecastRule;
extern const Comparison kMedianRule;
extern const Comparison kHalvingRule;

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_COMPARISON_H_
