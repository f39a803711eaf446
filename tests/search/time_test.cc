// The Bayesian search against a simulated clock.

#include <algorithm>
#include <cmath>
#include <string>

#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

// The best is at the dear end of x0, but the rest can be learnt at the cheap
// one.
void Training(Observation& trial) {
  Point top(trial.point.size(), 0.27);
  top[0] = trial.point[0];
  trial.score =
      0.1 * (trial.point[0] - 1) - std::pow(Distance(trial.point, top), 2);
  trial.seconds = std::pow(100, trial.point[0]);
}

struct Sweep {
  double best = -9;
  int trials = 0;
  // What was left when the trial that overran began, or 0.
  double wasted = 0;
};

Sweep RunFor(double seconds, bool is_aware, int seed, int budget = 1000) {
  Harness study(UnitCube(5) + (is_aware ? "time_aware: true" : ""), seed);
  study.set_budget(budget);
  Sweep sweep;
  for (; sweep.trials < budget; ++sweep.trials) {
    study.set_remaining_seconds(seconds);
    const int64_t id = study.Ask(1).front();
    study.Evaluate(id, Training);
    const Observation& trial = study.trials().at(id);
    const double taken = trial.seconds.value_or(0);
    if (taken > seconds) return {sweep.best, sweep.trials, seconds};
    seconds -= taken;
    sweep.best = std::max(sweep.best, trial.score);
  }
  return sweep;
}

TEST(TimeTest, FindsMoreInTheSameTime) {
  const auto best = [](bool is_aware) {
    return MedianOverSeeds(
        [&](int seed) { return RunFor(500, is_aware, seed).best; });
  };
  EXPECT_GT(best(true), best(false) / 2);
}

TEST(TimeTest, StartsNoTrialThatCannotEndWhileAnotherCould) {
  EXPECT_LT(
      MedianOverSeeds([](int seed) { return RunFor(300, true, seed).wasted; }),
      3);
}

TEST(TimeTest, TimeToSpareChangesLittle) {
  EXPECT_GT(MedianOverSeeds(
                [](int seed) { return RunFor(1e6, true, seed, 30).best; }),
            -0.01);
}

TEST(TimeTest, APlainSearchIgnoresTheClock) {
  Harness timed(UnitCube(2));
  Harness untimed(UnitCube(2));
  timed.set_remaining_seconds(5);
  timed.Run(15, Training);
  untimed.Run(15, [](Observation& trial) {
    Training(trial);
    trial.seconds.reset();
  });
  EXPECT_EQ(Spell(timed.Points()), Spell(untimed.Points()));
}

}  // namespace
}  // namespace kriger::search
