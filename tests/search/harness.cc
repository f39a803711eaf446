#include "search/harness.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "gtest/gtest.h"
#include "study/validation.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger::search {
namespace {

v1::HyperparameterSpec MakeSpec(const std::string& params, int64_t seed,
                                Algorithm algorithm) {
  v1::StudyConfig config;
  v1::HyperparameterSpec& spec = *config.mutable_hyperparameters();
  spec = test::ParseProto<v1::HyperparameterSpec>(params);
  spec.set_seed(seed);
  spec.set_algorithm(algorithm);
  spec.set_max_trials(1000000);
  test::Unwrap(Normalize(config));
  return config.hyperparameters();
}

Measure AsMeasure(const Function& function) {
  return [&function](Observation& trial) {
    const double score = function(trial.point);
    trial.score = std::isnan(score) ? 0 : score;
    if (std::isnan(score)) trial.outcome = Outcome::kFailed;
  };
}

}  // namespace

std::string Param(const std::string& name, const std::string& fields) {
  return absl::StrCat("params { parameter_name: '", name, "' ", fields, " } ");
}

std::string Integer(const std::string& name, int low, int high,
                    const std::string& more) {
  return Param(name, absl::StrCat("type: INTEGER min_value: ", low,
                                  " max_value: ", high, " ", more));
}

std::string Objectives(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&text, "metrics { metric_id: 'm", i, "' goal: MAXIMIZE } ");
  }
  return text;
}

std::string Limit(const std::string& metric, const std::string& bounds) {
  return absl::StrCat("metric_constraints { metric_id: '", metric, "' ", bounds,
                      " } ");
}

std::string Constraint(const std::string& expression) {
  return absl::StrCat("parameter_constraints: \"", expression, "\" ");
}

double MedianOverSeeds(const std::function<double(int seed)>& measure) {
  std::vector<double> values;
  for (int seed = 1; seed <= kSeeds; ++seed) values.push_back(measure(seed));
  std::ranges::sort(values);
  return values[kSeeds / 2];
}

double MedianBest(const std::string& params, int trials,
                  const Function& function) {
  return MedianOverSeeds([&](int seed) {
    Harness study(params, seed);
    study.Run(trials, function);
    return study.BestScore();
  });
}

std::string UnitCube(int dimensions) {
  std::string params;
  for (int i = 0; i < dimensions; ++i) {
    params +=
        Param(absl::StrCat("x", i), "type: DOUBLE min_value: 0 max_value: 1");
  }
  return params;
}

std::string Spell(const Point& point) {
  std::string text;
  for (const double value : point) {
    absl::StrAppend(&text, text.empty() ? "" : " ", FormatNumber(value));
  }
  return text;
}

std::vector<std::string> Spell(const std::vector<Point>& points) {
  std::vector<std::string> texts;
  texts.reserve(points.size());
  for (const Point& point : points) texts.push_back(Spell(point));
  return texts;
}

double Distance(const Point& one, const Point& other) {
  double sum = 0;
  for (size_t i = 0; i < one.size(); ++i) sum += std::pow(one[i] - other[i], 2);
  return std::sqrt(sum);
}

double LeastDistance(const std::vector<Point>& points) {
  double least = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < points.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      least = std::min(least, Distance(points[i], points[j]));
    }
  }
  return least;
}

Harness::Harness(const std::string& params, int64_t seed, Algorithm algorithm)
    : spec_(MakeSpec(params, seed, algorithm)), space_(spec_) {
  Restart("");
}

std::vector<Point> Harness::Points() const {
  std::vector<Point> points;
  points.reserve(trials_.size());
  for (const auto& [id, trial] : trials_) points.push_back(trial.point);
  return points;
}

double Harness::BestScore() const {
  double best = -std::numeric_limits<double>::infinity();
  for (const auto& [id, trial] : trials_) {
    if (trial.outcome == Outcome::kScored) best = std::max(best, trial.score);
  }
  return best;
}

std::vector<Point> Harness::Peek(int count) {
  return searcher_->Suggest({.count = count,
                             .next_trial_id = next_id_,
                             .remaining_trials = budget_ - next_id_ + 1,
                             .remaining_seconds = remaining_seconds_});
}

std::vector<int64_t> Harness::Ask(int count) {
  std::vector<int64_t> ids;
  for (const Point& point : Peek(count)) {
    // Only a valid point survives being named and read back.
    EXPECT_EQ(Spell(test::Unwrap(space_.Encode(space_.Decode(point)))),
              Spell(point));
    EXPECT_TRUE(space_.Allows(point)) << Spell(point);
    EXPECT_EQ(uses_[Spell(point)], 0) << Spell(point) << " came twice";
    ids.push_back(Add(point, Outcome::kPending));
  }
  EXPECT_LE(std::ssize(ids), count);
  return ids;
}

void Harness::End(int64_t id, Outcome outcome, double score) {
  Observation& trial = trials_.at(id);
  trial.outcome = outcome;
  trial.score = score;
  trial.end_order = outcome == Outcome::kPending ? 0 : ++ended_;
  searcher_->Observe(trial);
}

void Harness::Evaluate(int64_t id, const Function& function) {
  Evaluate(id, AsMeasure(function));
}

void Harness::Evaluate(int64_t id, const Measure& measure) {
  Observation& trial = trials_.at(id);
  trial.outcome = Outcome::kScored;
  measure(trial);
  End(id, trial.outcome, trial.score);
}

int64_t Harness::Add(const Point& point, Outcome outcome, double score) {
  const int64_t id = next_id_++;
  trials_[id] = {.trial_id = id, .point = point};
  ++uses_[Spell(point)];
  End(id, outcome, score);
  return id;
}

void Harness::Forget(int64_t id) {
  --uses_[Spell(trials_.at(id).point)];
  trials_.erase(id);
  searcher_->Forget(id);
}

int Harness::Run(int trials, const Function& function) {
  return Run(trials, AsMeasure(function));
}

int Harness::Run(int trials, const Measure& measure) {
  const int64_t usual_budget = std::exchange(budget_, next_id_ - 1 + trials);
  const absl::Cleanup restore = [&] { budget_ = usual_budget; };
  for (int done = 0; done < trials; ++done) {
    const std::vector<int64_t> ids = Ask(1);
    if (ids.empty()) return done;
    Evaluate(ids.front(), measure);
  }
  return trials;
}

void Harness::SetPast(std::vector<PastStudy> past) {
  past_ = std::move(past);
  Restart("");
}

PastStudy Harness::AsPast() const {
  PastStudy past;
  for (const auto& [id, trial] : trials_) past.push_back(trial);
  return past;
}

void Harness::Edit(const std::string& params) {
  spec_ = MakeSpec(params, spec_.seed(), spec_.algorithm());
  const SearchSpace earlier = std::exchange(space_, SearchSpace(spec_));
  uses_.clear();
  for (auto& [id, trial] : trials_) {
    trial.point = space_.EncodeLoosely(earlier.Decode(trial.point));
    ++uses_[Spell(trial.point)];
  }
  Restart("");
}

void Harness::Restart(const std::string& saved_state) {
  searcher_ = test::Unwrap(MakeSearcher(spec_, saved_state, past_));
  std::vector<const Observation*> shuffled;
  shuffled.reserve(trials_.size());
  for (const auto& [id, trial] : trials_) shuffled.push_back(&trial);
  std::ranges::shuffle(shuffled, std::mt19937(next_id_));
  for (const Observation* trial : shuffled) searcher_->Observe(*trial);
}

}  // namespace kriger::search
