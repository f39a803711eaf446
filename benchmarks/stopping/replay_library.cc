// The product's stopping rules and searcher as plain functions, for
// tuners/kriger_library.py. A server suggests and decides the same, which a
// test checks, but through its Python client it takes several times as long.

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "search/searcher.h"
#include "stopping/stopping_rule.h"
#include "study/objective.h"
#include "study/validation.h"
#include "tuner/observations.h"

namespace kriger {
namespace {

struct ReplayedTrial {
  Point point;
  Series curve;
  std::optional<v1::StoppingDecision> verdict;
};

struct Replay {
  v1::HyperparameterSpec spec;
  Objective objective;
  // Either may be null.
  std::unique_ptr<stopping::StoppingRule> rule;
  std::unique_ptr<search::Searcher> searcher;
  std::map<int64_t, ReplayedTrial> running;
  int64_t started = 0;
  int64_t ended = 0;
};

Replay& ReplayOf(void* handle) { return *static_cast<Replay*>(handle); }

void Observe(Replay& replay, int64_t id, const ReplayedTrial& ended) {
  using Outcome = search::Observation::Outcome;
  const double loss = ended.curve.last().value;
  search::Observation observation = {id, ended.point, Outcome::kFailed};
  observation.end_order = ++replay.ended;
  if (std::isfinite(loss)) {
    observation.score = replay.objective.Score(loss);
    observation.outcome =
        ended.verdict ? Outcome::kStoppedEarly : Outcome::kScored;
  }
  if (std::isfinite(loss) && ended.verdict) {
    v1::Trial trial;
    trial.set_state(v1::Trial::STOPPED);
    *trial.mutable_early_stop() = *ended.verdict;
    tuner::ObserveEarlyStop(replay.objective, trial, observation);
  }
  replay.searcher->Observe(observation);
}

}  // namespace

extern "C" {

// A study that minimizes, over a unit cube if it has `dimensions`. An empty
// `rule_name` stops no trial. Null if it cannot be made.
void* NewReplay(const char* rule_name, int max_trials, int dimensions,
                int seed) {
  v1::StudyConfig config;
  v1::HyperparameterSpec& spec = *config.mutable_hyperparameters();
  spec.set_goal(v1::HyperparameterSpec::MINIMIZE);
  spec.set_hyperparameter_metric_tag("loss");
  spec.set_max_trials(max_trials);
  spec.set_seed(seed);
  if (dimensions == 0)
    spec.set_algorithm(v1::HyperparameterSpec::RANDOM_SEARCH);
  if (*rule_name != '\0') {
    v1::EarlyStoppingSpec::Rule rule{};
    if (!v1::EarlyStoppingSpec::Rule_Parse(rule_name, &rule)) return nullptr;
    spec.mutable_early_stopping()->set_rule(rule);
  }
  for (int i = 0; i < dimensions; ++i) {
    v1::ParameterSpec& parameter = *spec.add_params();
    parameter.set_parameter_name(absl::StrCat("x", i));
    parameter.set_type(v1::ParameterSpec::DOUBLE);
    parameter.set_min_value(0);
    parameter.set_max_value(1);
  }
  if (!Normalize(config).ok()) return nullptr;
  std::unique_ptr<search::Searcher> searcher;
  if (dimensions > 0) {
    auto made = search::MakeSearcher(spec, "");
    if (!made.ok()) return nullptr;
    searcher = *std::move(made);
  }
  return new Replay{spec,
                    Objective(spec),
                    stopping::MakeStoppingRule(spec),
                    std::move(searcher),
                    {}};
}

// Gives the trial's id, and fills `point` if the study has dimensions.
int StartTrial(void* handle, double* point) {
  Replay& replay = ReplayOf(handle);
  const int64_t id = ++replay.started;
  ReplayedTrial& trial = replay.running[id];
  if (replay.searcher != nullptr) {
    trial.point = replay.searcher->Suggest(
        {.next_trial_id = id,
         .remaining_trials = replay.spec.max_trials() - id + 1})[0];
    replay.searcher->Observe({id, trial.point});
    for (const double coordinate : trial.point) *point++ = coordinate;
  }
  return static_cast<int>(id);
}

bool ShouldStop(void* handle, int id, int step, double loss) {
  Replay& replay = ReplayOf(handle);
  ReplayedTrial& trial = replay.running.at(id);
  trial.curve.Add(step, loss);
  if (replay.rule == nullptr) return false;
  const auto others = [&] {
    std::vector<const Series*> curves;
    for (const auto& [other_id, other] : replay.running) {
      if (other_id != id && !other.curve.empty())
        curves.push_back(&other.curve);
    }
    return curves;
  };
  auto decision = replay.rule->Judge({.curve = trial.curve, .others = others});
  if (decision && decision->outcome() != v1::StoppingDecision::CONTINUE) {
    trial.verdict = std::move(decision);
  }
  return trial.verdict.has_value();
}

void EndReplayedTrial(void* handle, int id) {
  using Fate = stopping::EndedTrial::Fate;
  Replay& replay = ReplayOf(handle);
  const ReplayedTrial& trial = replay.running.at(id);
  if (replay.rule != nullptr) {
    const double loss = trial.curve.last().value;
    const Fate fate = trial.verdict ? Fate::kCutShort : Fate::kFinished;
    replay.rule->Learn(
        {.id = id,
         .fate = std::isfinite(loss) ? fate : Fate::kDiverged,
         .score = replay.objective.Score(loss),
         .sketch = stopping::SketchOf(trial.curve, replay.objective)});
  }
  if (replay.searcher != nullptr) Observe(replay, id, trial);
  replay.running.erase(id);
}

void DeleteReplay(void* handle) { delete &ReplayOf(handle); }

}  // extern "C"

}  // namespace kriger
