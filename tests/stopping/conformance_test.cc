// What every stopping rule must do.

#include <cmath>
#include <random>
#include <string>

#include "base/numbers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "study.h"

namespace kriger::stopping {
namespace {

using ::testing::HasSubstr;

// Far behind, and ever more so: every rule has cause to stop it.
double Worsening(int64_t step) { return 5 + std::log1p(step); }

class RuleTest : public ::testing::TestWithParam<std::string> {
 protected:
  static Study MakeStudy(const std::string& keys = "",
                         const std::string& more = "") {
    return Study("early_stopping { rule: " + GetParam() + " " + keys + " } " +
                 more);
  }

  static void AddPeers(Study& study, int count, const Steps& steps) {
    for (int i = 0; i < count; ++i) study.AddFinished(Falling(0.1 * i), steps);
  }
};

// The rules that set a trial against the others.
class ComparingRuleTest : public RuleTest {};

TEST_P(RuleTest, StopsTheBadAndSparesTheGood) {
  for (const double sign : {1, -1}) {
    Study study = MakeStudy("", sign > 0 ? "goal: MINIMIZE" : "goal: MAXIMIZE");
    const auto for_goal = [sign](const Curve& loss) {
      return [=](int64_t step) { return sign * loss(step); };
    };
    for (int i = 0; i < 5; ++i) {
      study.AddFinished(for_goal(Falling(0.1 * i)), Every(1, 30));
    }
    const auto stop = study.Try(for_goal(Worsening), Every(1, 30));
    ASSERT_TRUE(stop);
    EXPECT_LE(stop->step(), 5);
    EXPECT_EQ(stop->value(), sign * Worsening(stop->step()));
    EXPECT_THAT(stop->reason(), HasSubstr("loss"));
    EXPECT_THAT(stop->reason(),
                HasSubstr("step " + std::to_string(stop->step())));
    EXPECT_FALSE(study.Try(for_goal(Falling(-1)), Every(1, 30)));
  }
}

TEST_P(RuleTest, StopsADivergedTrialAtOnceWhateverTheMinimum) {
  for (const double end : {std::nan(""), kInfinity, -kInfinity}) {
    Study study = MakeStudy("min_steps: 1000");
    const auto stop =
        study.Run([end](int64_t step) { return step < 13 ? 1.0 / step : end; },
                  Every(1, 30));
    ASSERT_TRUE(stop);
    EXPECT_EQ(stop->outcome(), Decision::DIVERGED);
    EXPECT_EQ(stop->step(), 13);
    EXPECT_EQ(study.Run([end](int64_t) { return end; }, {0})->step(), 0);
  }
}

TEST_P(RuleTest, WaitsForTheMinimumSteps) {
  Study study = MakeStudy("min_steps: 9");
  AddPeers(study, 5, Every(1, 30));
  const auto stop = study.Try(Worsening, Every(1, 30));
  ASSERT_TRUE(stop);
  EXPECT_GE(stop->step(), 9);
  EXPECT_LE(stop->step(), 10);
}

TEST_P(RuleTest, WaitsForTheMinimumDuration) {
  Study study = MakeStudy("min_duration { seconds: 60 }");
  AddPeers(study, 5, Every(1, 30));
  const Series curve = SeriesOf(Worsening, Every(1, 10));
  const auto judge_after = [&](int seconds) {
    return study.rule().Judge({.curve = curve,
                               .new_reports = 2,
                               .running_time = absl::Seconds(seconds)});
  };
  EXPECT_FALSE(judge_after(59));
  EXPECT_NE(judge_after(60).value().outcome(), Decision::CONTINUE);
}

TEST_P(RuleTest, SparesATrialThatReportsOnce) {
  Study study = MakeStudy();
  AddPeers(study, 5, {100});
  EXPECT_FALSE(study.Try(Worsening, {100}));
  EXPECT_FALSE(study.Try(Worsening, {50}));
}

TEST_P(RuleTest, SparesATrialAtItsLastReport) {
  Study study = MakeStudy("min_steps: 27");
  AddPeers(study, 5, Every(1, 27));
  EXPECT_FALSE(study.Try(Worsening, Every(1, 27)));
}

TEST_P(RuleTest, SparesAnUntrainedModel) {
  Study study = MakeStudy();
  const Curve peer = [](int64_t step) { return 1.0 / (step + 1); };
  for (int i = 0; i < 5; ++i) study.AddFinished(peer, {0, 1, 2, 3, 4, 5});
  EXPECT_FALSE(study.Try(Worsening, {0}));
  EXPECT_TRUE(study.Try(Worsening, {0, 1, 2, 3}));
}

TEST_P(RuleTest, TakesStepsThatAreUnevenRepeatedOrOutOfOrder) {
  Study study = MakeStudy();
  AddPeers(study, 5, Every(1, 40));
  const Steps untidy = {2, 1, 1, 7, 3, 7, 8, 21, 20, 22, 40};
  EXPECT_TRUE(study.Try(Worsening, untidy));
  EXPECT_FALSE(study.Try(Falling(-1), untidy));
}

TEST_P(ComparingRuleTest, ComparesOnlyTheLastValueOfARepeatedStep) {
  Study study = MakeStudy("", "max_trials: 1000");
  Steps steps;
  for (int64_t report = 0; report < 40; ++report)
    steps.push_back(report / 2 + 1);
  // Each step's first value is far worse than its second.
  const auto twice = [](double level) -> Curve {
    return [level, calls = 0](int64_t step) mutable {
      return Falling(level)(step) + (calls++ % 2 == 0 ? 10 : 0);
    };
  };
  for (int i = 0; i < 5; ++i) study.AddFinished(twice(0.1 * i), steps);
  EXPECT_FALSE(study.Try(twice(-1), steps));
  EXPECT_TRUE(study.Try(twice(5), steps));
}

TEST_P(ComparingRuleTest, WaitsForTheStepThatAnotherHasOvertaken) {
  Study study = MakeStudy("", "max_trials: 1000");
  const Steps swapped = {2, 1, 4, 3, 6, 5, 8, 7, 9, 10};
  AddPeers(study, 5, swapped);
  EXPECT_FALSE(study.Try(Worsening, {2, 1}));
  EXPECT_TRUE(study.Try(Worsening, swapped));
}

TEST_P(ComparingRuleTest, ForecastsNoFallThatNoCurveHasHad) {
  Study study = MakeStudy();
  AddPeers(study, 5, Every(1, 40));
  const Decision stop = study.Try(Falling(5), Every(1, 40)).value();
  ASSERT_TRUE(stop.has_forecast());
  EXPECT_LE(stop.forecast().high(), stop.value());
}

TEST_P(RuleTest, JudgesReportsThatComeTogether) {
  Study study = MakeStudy();
  AddPeers(study, 5, Every(1, 40));
  const Series curve = SeriesOf(Worsening, Every(1, 11));
  const auto decision = study.rule().Judge({.curve = curve, .new_reports = 11});
  EXPECT_NE(decision.value().outcome(), Decision::CONTINUE);
}

TEST_P(RuleTest, LooksAtALongTrialOnlyNowAndThen) {
  Study study = MakeStudy();
  const Steps steps = Every(1, 100'000);
  AddPeers(study, 3, steps);
  EXPECT_FALSE(study.Try(Falling(-1), steps));
  EXPECT_LT(study.decisions(), 50);
  const auto stop = study.Try(Worsening, steps);
  ASSERT_TRUE(stop);
  EXPECT_LT(stop->step(), 20'000);
}

TEST_P(RuleTest, DecidesTheSameAfterARestart) {
  Study steady = MakeStudy();
  Study restarted = MakeStudy();
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  int stops = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const double level = uniform(random);
    const double pace = uniform(random);
    const Curve curve = [=](int64_t step) {
      if (pace < 0.05 && step > 2) return kInfinity;
      return level + std::pow(step, -pace) + 0.1 * std::sin(step / pace);
    };
    const Steps steps = Every(1, 20 + trial % 3);
    if (trial % 7 == 0) restarted.Restart();
    const auto stop = steady.Run(curve, steps);
    ASSERT_EQ(stop.value_or(Decision()).DebugString(),
              restarted.Run(curve, steps).value_or(Decision()).DebugString());
    stops += stop.has_value();
  }
  EXPECT_GT(stops, 50);
}

TEST_P(RuleTest, KeepsForecastsFiniteAmongExtremeValues) {
  Study study = MakeStudy();
  constexpr double kHuge = std::numeric_limits<double>::max();
  const double levels[] = {0, 1e-310, kHuge, 1, -kHuge, 1e18, 0, -1e-300};
  int stops = 0;
  for (int trial = 0; trial < 64; ++trial) {
    const Curve curve = [&](int64_t step) {
      return levels[(trial + step / 3 * (trial / 8)) % 8];
    };
    const auto stop = study.Run(curve, Every(1, 12));
    if (!stop) continue;
    ++stops;
    const v1::Forecast& forecast = stop->forecast();
    EXPECT_TRUE(std::isfinite(forecast.low()) &&
                std::isfinite(forecast.high()));
    EXPECT_LE(forecast.low(), forecast.value());
    EXPECT_LE(forecast.value(), forecast.high());
  }
  EXPECT_GT(stops, 0);
}

TEST_P(ComparingRuleTest, ForecastsTheEndOfATrialThatItStops) {
  Study study = MakeStudy();
  AddPeers(study, 10, Every(1, 30));
  const auto stop = study.Try(Falling(0.85), Every(1, 30));
  ASSERT_TRUE(stop && stop->has_forecast());
  const double truth = Falling(0.85)(30);
  EXPECT_NEAR(stop->forecast().value(), truth, 0.2);
  EXPECT_LT(stop->forecast().low(), truth);
  EXPECT_GT(stop->forecast().high(), truth);
}

TEST_P(ComparingRuleTest, ComparesAtLikeProgress) {
  Study study = MakeStudy();
  const auto line = [](double level) {
    return [level](int64_t step) { return level - 0.1 * step; };
  };
  for (int i = 0; i < 5; ++i)
    study.AddFinished(line(9 + 0.1 * i), Every(10, 8));
  // It leads the others, though each of its reports is worse than their next.
  EXPECT_FALSE(study.Try(line(8.9), {5, 15, 25, 35}));
  EXPECT_TRUE(study.Try(line(15), {5, 15, 25, 35, 45, 55}));
}

TEST_P(ComparingRuleTest, ComparesByEpochWhenTheBatchSizeIsTuned) {
  Study study = MakeStudy();
  const auto by_epoch = [](double level, int64_t batches) {
    return [=](int64_t step) { return Falling(level)(step / batches); };
  };
  for (int i = 0; i < 5; ++i) {
    study.AddFinished(by_epoch(0.1 * i, 10 + i), Every(10 + i, 20));
  }
  // At equal steps, the first would trail and the second never be compared.
  EXPECT_FALSE(study.Try(by_epoch(-0.1, 100), Every(100, 20)));
  EXPECT_TRUE(study.Try(by_epoch(5, 400), Every(400, 20)));
}

TEST_P(ComparingRuleTest, OneOtherTrialIsTooLittleEvidence) {
  Study study = MakeStudy();
  AddPeers(study, 1, Every(1, 30));
  EXPECT_FALSE(study.Try(Worsening, Every(1, 30)));
}

TEST_P(ComparingRuleTest, WaitsUntilATrialHasShownThatThereAreMoreSteps) {
  Study study = MakeStudy();
  for (int i = 0; i < 5; ++i) study.AddRunning(Falling(0), {3});
  EXPECT_FALSE(study.Try(Worsening, {1, 2, 3}));
}

TEST_P(ComparingRuleTest, SparesATrialThatEqualsTheOthers) {
  Study study = MakeStudy();
  for (int i = 0; i < 6; ++i) {
    EXPECT_FALSE(study.Run(Falling(0), Every(1, 20))) << i;
  }
}

TEST_P(ComparingRuleTest, GoesByTheBestValueWhenThatCounts) {
  Study study = MakeStudy("", "measurement_selection_type: BEST_MEASUREMENT");
  AddPeers(study, 5, Every(1, 30));
  EXPECT_FALSE(
      study.Try([](int64_t step) { return step == 1 ? -1 : 9; }, Every(1, 30)));
}

TEST_P(ComparingRuleTest, TakesPatienceAsWell) {
  Study study = MakeStudy("patience: 3");
  const auto stop = study.Try([](int64_t) { return 1; }, Every(1, 30));
  ASSERT_TRUE(stop);
  EXPECT_EQ(stop->outcome(), Decision::PLATEAU);
}

INSTANTIATE_TEST_SUITE_P(All, RuleTest,
                         ::testing::Values("FORECAST", "MEDIAN", "ASHA",
                                           "PATIENCE patience: 2"));
INSTANTIATE_TEST_SUITE_P(All, ComparingRuleTest,
                         ::testing::Values("FORECAST", "MEDIAN", "ASHA"));

TEST(MakeStoppingRuleTest, IsOffUnlessAskedFor) {
  v1::HyperparameterSpec spec;
  spec.set_hyperparameter_metric_tag("loss");
  EXPECT_EQ(MakeStoppingRule(spec), nullptr);
  spec.set_enable_trial_early_stopping(true);
  EXPECT_NE(MakeStoppingRule(spec), nullptr);
}

}  // namespace
}  // namespace kriger::stopping
