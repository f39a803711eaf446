// The product's stopping rules as plain functions, for tuners/kriger_rules.py.
// A server gives the same decisions, which a test checks, but takes far longer.

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "stopping/stopping_rule.h"
#include "study/objective.h"
#include "study/validation.h"

namespace kriger::stopping {
namespace {

struct Replay {
  Objective objective;
  std::unique_ptr<StoppingRule> rule;
  std::map<int64_t, Series> running;
};

}  // namespace

extern "C" {

// Null if there is no rule of that name.
void* NewReplay(const char* rule_name, int max_trials) {
  v1::EarlyStoppingSpec::Rule rule{};
  if (!v1::EarlyStoppingSpec::Rule_Parse(rule_name, &rule)) return nullptr;
  v1::StudyConfig config;
  v1::HyperparameterSpec& spec = *config.mutable_hyperparameters();
  spec.set_goal(v1::HyperparameterSpec::MINIMIZE);
  spec.set_hyperparameter_metric_tag("loss");
  spec.set_max_trials(max_trials);
  spec.mutable_early_stopping()->set_rule(rule);
  if (!Normalize(config).ok()) return nullptr;
  return new Replay{Objective(spec), MakeStoppingRule(spec), {}};
}

bool ShouldStop(void* handle, int id, int step, double loss) {
  Replay& replay = *static_cast<Replay*>(handle);
  Series& curve = replay.running[id];
  curve.Add(step, loss);
  const auto others = [&] {
    std::vector<const Series*> curves;
    for (const auto& [other, series] : replay.running) {
      if (other != id) curves.push_back(&series);
    }
    return curves;
  };
  const std::optional<v1::StoppingDecision> decision =
      replay.rule->Judge({.curve = curve, .others = others});
  return decision && decision->outcome() != v1::StoppingDecision::CONTINUE;
}

void EndReplayedTrial(void* handle, int id, bool finished) {
  using Fate = EndedTrial::Fate;
  Replay& replay = *static_cast<Replay*>(handle);
  const Series& curve = replay.running.at(id);
  const double loss = curve.last().value;
  const Fate fate = finished ? Fate::kFinished : Fate::kCutShort;
  replay.rule->Learn({.id = id,
                      .fate = std::isfinite(loss) ? fate : Fate::kDiverged,
                      .score = replay.objective.Score(loss),
                      .sketch = SketchOf(curve, replay.objective)});
  replay.running.erase(id);
}

void DeleteReplay(void* handle) { delete static_cast<Replay*>(handle); }

}  // extern "C"

}  // namespace kriger::stopping
