#include "study/measurements.h"

#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "study/life_cycle.h"
#include "study/objective.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

internal::Report ReportOf(std::optional<int64_t> step, double value,
                          v1::MetricChannel channel = v1::RPC,
                          const std::string& name = "loss") {
  internal::Report report;
  report.set_channel(channel);
  if (step) report.mutable_measurement()->set_step(*step);
  (*report.mutable_measurement()->mutable_metrics())[name] = value;
  return report;
}

std::vector<std::pair<int64_t, double>> Loss(const Measurements& measurements) {
  std::vector<std::pair<int64_t, double>> pairs;
  for (const auto& [step, value] : measurements.Find("loss")->samples()) {
    pairs.emplace_back(step, value);
  }
  return pairs;
}

Objective MinimizeLoss(const std::string& more = "") {
  return Objective(test::ParseProto<v1::HyperparameterSpec>(
      "goal: MINIMIZE hyperparameter_metric_tag: 'loss' " + more));
}

TEST(MeasurementsTest, OrdersByStepAndTakesTheLatestRepeat) {
  Measurements measurements;
  measurements.Add(ReportOf(198, 1), 1);
  measurements.Add(ReportOf(196, 2), 1);
  measurements.Add(ReportOf(196, 3), 1);
  EXPECT_EQ(MinimizeLoss().Select(measurements).value().value, 1);
  measurements.Add(ReportOf(std::nullopt, 4), 1);
  EXPECT_THAT(Loss(measurements),
              ElementsAre(Pair(196, 3), Pair(198, 1), Pair(199, 4)));
}

TEST(MeasurementsTest, EachMetricComesFromItsFirstChannel) {
  Measurements measurements;
  measurements.Add(ReportOf(9, 1, v1::LOG_LINES), 1);
  measurements.Add(ReportOf(9, 7, v1::LOG_LINES, "other"), 1);
  measurements.Add(ReportOf(1, 2, v1::HYPERTUNE_FILE), 1);
  measurements.Add(ReportOf(10, 3, v1::LOG_LINES), 1);
  EXPECT_THAT(Loss(measurements), ElementsAre(Pair(1, 2)));
  measurements.Add(ReportOf(0, 4), 1);
  EXPECT_THAT(Loss(measurements), ElementsAre(Pair(0, 4)));
  EXPECT_EQ(measurements.Find("other")->last().value, 7);
}

TEST(MeasurementsTest, ANewAttemptCarriesOnFromItsOwnFirstStep) {
  Measurements measurements;
  for (int step = 1; step <= 4; ++step) measurements.Add(ReportOf(step, 1), 1);
  measurements.Add(ReportOf(3, 2), 2);
  EXPECT_THAT(Loss(measurements),
              ElementsAre(Pair(1, 1), Pair(2, 1), Pair(3, 2)));
  measurements.Add(ReportOf(std::nullopt, 3), 3);
  EXPECT_THAT(Loss(measurements), ElementsAre(Pair(1, 3)));
}

TEST(MeasurementsTest, ARepeatedRequestCountsOnce) {
  Measurements measurements;
  internal::Report report = ReportOf(std::nullopt, 1);
  report.set_request_id("r");
  measurements.Add(report, 1);
  measurements.Add(report, 1);
  EXPECT_THAT(Loss(measurements), ElementsAre(Pair(1, 1)));
}

TEST(MeasurementsTest, RefusesUnusableNames) {
  for (const std::string& name :
       {std::string(), std::string("a\nb"), std::string(300, 'a')}) {
    EXPECT_FALSE(
        Measurements().Check(ReportOf(1, 1, v1::RPC, name).measurement()).ok());
  }
  EXPECT_OK(
      Measurements().Check(ReportOf(1, 1, v1::RPC, "a b/é").measurement()));
}

TEST(SeriesTest, SummariesFollowInsertionsAndSkipNan) {
  Series series;
  series.Add(20, 3);
  series.Add(30, kNan);
  series.Add(10, 1);
  EXPECT_EQ(series.Lowest().value().step, 10);
  EXPECT_EQ(series.Highest().value().step, 20);
  EXPECT_EQ(series.RangeOfFirst(1).value().highest, 1);
  EXPECT_EQ(series.RangeOfFirst(3).value().highest, 3);
  EXPECT_EQ(series.RangeOfFirst(3).value().mean, 2);
  EXPECT_FALSE(series.RangeOfFirst(0));
}

TEST(ObjectiveTest, TheBestMeasurementBringsItsCompanions) {
  Measurements measurements;
  for (const auto& [step, loss] : {std::pair(1, 0.5), {2, 0.2}, {3, kNan}}) {
    measurements.Add(ReportOf(step, loss), 1);
    measurements.Add(ReportOf(step, step * 10, v1::RPC, "ms"), 1);
  }
  v1::Trial trial;
  MinimizeLoss("measurement_selection_type: BEST_MEASUREMENT")
      .Fill(measurements, trial);
  EXPECT_EQ(trial.objective(), 0.2);
  EXPECT_EQ(trial.metrics().at("ms"), 20);
  MinimizeLoss().Fill(measurements, trial);
  EXPECT_FALSE(trial.has_objective());
  EXPECT_EQ(RequireObjective(MinimizeLoss(), measurements).reason,
            "diverged: loss was NaN at step 3");
}

TEST(ObjectiveTest, AMissingObjectiveListsTheNamesSeen) {
  Measurements measurements;
  measurements.Add(ReportOf(1, 1, v1::RPC, "Loss"), 1);
  measurements.Add(ReportOf(1, 1, v1::RPC, "accuracy"), 1);
  const Ending ending = RequireObjective(MinimizeLoss(), measurements);
  EXPECT_EQ(ending.state, v1::Trial::FAILED);
  EXPECT_THAT(ending.reason, HasSubstr("it reported Loss, accuracy"));
}

TEST(ObjectiveTest, AHopelessTrialWinsOnlyWhenNoOtherCan) {
  const auto trial = test::ParseProto<v1::Trial>;
  const Objective objective = MinimizeLoss();
  EXPECT_TRUE(objective.Beats(trial("state: SUCCEEDED objective: 9"),
                              trial("state: STOPPED objective: 1")));
  EXPECT_TRUE(objective.CanWin(trial("state: STOPPED objective: 1")));
  EXPECT_FALSE(objective.CanWin(trial("state: CANCELLED objective: 1")));
  EXPECT_FALSE(
      objective.CanWin(trial("state: SUCCEEDED objective: 1 discarded: true")));
}

}  // namespace
}  // namespace kriger
