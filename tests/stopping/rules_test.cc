// What sets each rule apart.

#include <cmath>
#include <random>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "study.h"

namespace kriger::stopping {
namespace {

using ::testing::HasSubstr;

const char kForecast[] = "enable_trial_early_stopping: true max_trials: 1000";

// As with a learning rate: the faster it starts, the worse it ends.
Curve Crossing(double pace) {
  return [pace](int64_t step) { return pace + 2 * std::exp(-pace * step); };
}

TEST(ForecastTest, LearnsWhetherASlowStartIsABadSign) {
  const Steps steps = Every(1, 40);
  const Curve slow = Crossing(0.14);
  Study crossing("enable_trial_early_stopping: true max_trials: 30");
  Study parallel("enable_trial_early_stopping: true max_trials: 30");
  for (const double pace : {0.5, 0.2, 0.8, 0.3, 0.17, 0.6}) {
    crossing.AddFinished(Crossing(pace), steps);
    // The same first values, but here the leaders stay ahead.
    const double first = Crossing(pace)(1);
    parallel.AddFinished(
        [first](int64_t step) { return first * (0.8 + 0.2 / step); }, steps);
  }
  EXPECT_FALSE(crossing.Try(slow, steps));
  EXPECT_TRUE(crossing.Try(Crossing(0.9), steps));
  const Curve trailing = [&](int64_t step) {
    return slow(1) * (0.8 + 0.2 / step);
  };
  EXPECT_TRUE(parallel.Try(trailing, steps));
}

TEST(ForecastTest, NamesTheTrialToBeatAndTheMostSimilarOne) {
  Study study(kForecast);
  for (const double level : {1, 0, 2}) {
    study.AddFinished(Falling(level), Every(1, 20));
  }
  const std::string reason =
      study.Try(Falling(2.1), Every(1, 20)).value().reason();
  EXPECT_THAT(reason, HasSubstr("of about 20"));
  EXPECT_THAT(reason, HasSubstr("to beat trial 2's 0.05"));
  EXPECT_THAT(reason, HasSubstr("trial 3, went from 3 to 2.05"));
}

TEST(ForecastTest, TakesFewerRisksWhenTrialsAreScarce) {
  const auto steps_used = [](const std::string& budget) {
    Study study("enable_trial_early_stopping: true " + budget);
    std::mt19937 random(1);
    int64_t used = 0;
    for (int trial = 0; trial < 20; ++trial) {
      const double pace = std::uniform_real_distribution(0.02, 0.8)(random);
      const auto stop = study.Run(Crossing(pace), Every(1, 40));
      used += stop ? stop->step() : 40;
    }
    return used;
  };
  EXPECT_GT(steps_used("max_trials: 20"), steps_used("max_trials: 1000"));
  EXPECT_LT(steps_used("max_trials: 20"), 20 * 40);
}

TEST(ForecastTest, IsTheSameInAnyUnit) {
  Study plain(kForecast);
  Study scaled(kForecast);
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Curve curve =
        Crossing(std::uniform_real_distribution(0.02, 0.8)(random));
    const auto stop = plain.Run(curve, Every(1, 40));
    const auto other =
        scaled.Run([&](int64_t step) { return 1e-6 * (curve(step / 500) - 7); },
                   Every(500, 40));
    ASSERT_EQ(500 * stop.value_or(Decision()).step(),
              other.value_or(Decision()).step());
  }
}

TEST(MedianTest, GivesASlowStarterATenthOfTheWay) {
  Study study("early_stopping { rule: MEDIAN }");
  for (int i = 0; i < 3; ++i) study.AddFinished(Falling(i), Every(1, 100));
  const Decision stop = study.Try(Falling(5), Every(1, 100)).value();
  EXPECT_EQ(stop.reason(),
            "behind the median at step 10: its best loss was 5.1, against a "
            "median of 1.2929 over 3 other trials");
}

TEST(HalvingTest, KeepsOneInTheFactorAtEachRung) {
  Study study("early_stopping { rule: ASHA min_steps: 2 reduction_factor: 4 }");
  for (int i = 0; i < 7; ++i) study.AddFinished(Falling(i), Every(1, 50));
  EXPECT_FALSE(study.Try(Falling(0.5), Every(1, 50)));
  EXPECT_EQ(study.decisions(), 3);
  const Curve fading = [](int64_t step) { return step < 3 ? 0 : 2; };
  EXPECT_EQ(study.Try(fading, Every(1, 50)).value().reason(),
            "out at the rung at step 8: its loss of 2 ranked 3 of 8, and ASHA "
            "keeps the best 2");
}

TEST(HalvingTest, NeedsNoTrialToHaveEnded) {
  Study study("early_stopping { rule: ASHA }");
  for (int i = 0; i < 2; ++i) study.AddRunning(Falling(i), Every(1, 4));
  EXPECT_TRUE(study.Try(Falling(5), {1}));
}

TEST(PatienceTest, CountsReportsSinceTheLastRealImprovement) {
  const Curve creeping = [](int64_t step) {
    return step <= 30 ? 100.0 - step : 70 - 1e-4 * step;
  };
  EXPECT_FALSE(Study("early_stopping { rule: PATIENCE patience: 4 }")
                   .Try(creeping, Every(10, 20)));
  const Decision stop =
      Study("early_stopping { rule: PATIENCE patience: 4 min_delta: 0.1 }")
          .Try(creeping, Every(10, 20))
          .value();
  EXPECT_EQ(stop.outcome(), Decision::PLATEAU);
  EXPECT_EQ(stop.reason(),
            "plateau at step 70: loss has not improved by more than 0.1 in 4 "
            "reports; its best was 69.993 at step 70");
}

TEST(SketchTest, SmoothsALongNoisyCurveAndStaysSmall) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  const Sketch sketch = SketchOf(
      SeriesOf([&](int64_t) { return noise(random); }, Every(1, 100'000)),
      Objective({}));
  EXPECT_LT(sketch.size(), 60);
  EXPECT_EQ(sketch.back().place.step, 100'000);
  for (const Point& point : sketch) {
    if (point.place.step > 1000) {
      EXPECT_LT(std::abs(point.level), 0.6);
    }
  }
}

TEST(HalvingTest, MakesUpForARungThatCameBeforeTheLeastDuration) {
  Study study("early_stopping { rule: ASHA min_duration { seconds: 10 } }");
  for (int i = 0; i < 5; ++i) study.AddFinished(Falling(0), Every(1, 20));
  const auto is_stopped_at = [&](int64_t step) {
    const Series curve = SeriesOf(Falling(5), Every(1, step));
    return study.rule()
        .Judge({.curve = curve, .running_time = absl::Seconds(step)})
        .has_value();
  };
  EXPECT_FALSE(is_stopped_at(9));
  EXPECT_TRUE(is_stopped_at(10));
  EXPECT_FALSE(is_stopped_at(15));
}

}  // namespace
}  // namespace kriger::stopping
