// A study in miniature, which runs curves past a rule one trial at a time.

#ifndef KRIGER_TESTS_STOPPING_STUDY_H_
#define KRIGER_TESTS_STOPPING_STUDY_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "stopping/stopping_rule.h"
#include "study/objective.h"
#include "study/validation.h"
#include "support/proto.h"

namespace kriger::stopping {

using Decision = v1::StoppingDecision;
using Curve = std::function<double(int64_t step)>;
using Steps = std::vector<int64_t>;

inline Steps Every(int64_t stride, int64_t count) {
  Steps steps;
  for (int64_t i = 1; i <= count; ++i) steps.push_back(i * stride);
  return steps;
}

// A loss that falls from `level` + 1 towards `level`.
inline Curve Falling(double level) {
  return [level](int64_t step) { return level + 1.0 / step; };
}

inline Series SeriesOf(const Curve& curve, const Steps& steps) {
  Series series;
  for (const int64_t step : steps) series.Add(step, curve(step));
  return series;
}

class Study {
 public:
  // `settings` is part of a HyperparameterSpec; the goal is to minimize.
  explicit Study(const std::string& settings) {
    v1::StudyConfig config;
    *config.mutable_hyperparameters() =
        test::ParseProto<v1::HyperparameterSpec>(
            "hyperparameter_metric_tag: 'loss' " + settings);
    v1::HyperparameterSpec& spec = *config.mutable_hyperparameters();
    if (spec.goal() == 0) spec.set_goal(v1::HyperparameterSpec::MINIMIZE);
    EXPECT_TRUE(Normalize(config).ok());
    spec_ = spec;
    rule_ = MakeStoppingRule(spec_);
  }

  StoppingRule& rule() { return *rule_; }

  // A trial that the rule had no say in.
  void AddFinished(const Curve& curve, const Steps& steps) {
    Learn(SeriesOf(curve, steps), EndedTrial::Fate::kFinished);
  }

  // The decision that would stop this trial, of which nothing is learnt.
  std::optional<Decision> Try(const Curve& curve, const Steps& steps) {
    Series series;
    return Train(curve, steps, series);
  }

  std::optional<Decision> Run(const Curve& curve, const Steps& steps) {
    using Fate = EndedTrial::Fate;
    Series series;
    std::optional<Decision> stop = Train(curve, steps, series);
    Learn(series, !stop                                   ? Fate::kFinished
                  : stop->outcome() == Decision::PLATEAU  ? Fate::kLevelledOff
                  : stop->outcome() == Decision::DIVERGED ? Fate::kDiverged
                                                          : Fate::kCutShort);
    return stop;
  }

  // Makes the rule anew from what it has learnt.
  void Restart() {
    rule_ = MakeStoppingRule(spec_);
    for (EndedTrial trial : ended_) {
      trial.sketch = FromProto(ToProto(trial.sketch));
      rule_->Learn(trial);
    }
  }

  void AddRunning(const Curve& curve, const Steps& steps) {
    running_.push_back(SeriesOf(curve, steps));
  }

  // How many decisions the rule has made, of any outcome.
  int decisions() const { return decisions_; }

 private:
  std::optional<Decision> Train(const Curve& curve, const Steps& steps,
                                Series& series) {
    const auto others = [this] {
      std::vector<const Series*> curves;
      curves.reserve(running_.size());
      for (const Series& other : running_) curves.push_back(&other);
      return curves;
    };
    for (const int64_t step : steps) {
      series.Add(step, curve(step));
      std::optional<Decision> decision =
          rule_->Judge({.curve = series, .others = others});
      if (!decision) continue;
      ++decisions_;
      EXPECT_NE(decision->reason(), "");
      if (decision->outcome() != Decision::CONTINUE) return decision;
    }
    return std::nullopt;
  }

  void Learn(const Series& series, EndedTrial::Fate fate) {
    const Objective objective(spec_);
    const double value = objective.best_counts() && objective.Best(series)
                             ? objective.Best(series)->value
                             : series.last().value;
    ended_.push_back({.id = std::ssize(ended_) + 1,
                      .fate = fate,
                      .score = objective.Score(value),
                      .sketch = SketchOf(series, objective),
                      .is_often_revised = series.IsOftenRevised()});
    rule_->Learn(ended_.back());
  }

  v1::HyperparameterSpec spec_;
  std::unique_ptr<StoppingRule> rule_;
  std::vector<EndedTrial> ended_;
  std::vector<Series> running_;
  int decisions_ = 0;
};

}  // namespace kriger::stopping

#endif  // KRIGER_TESTS_STOPPING_STUDY_H_
