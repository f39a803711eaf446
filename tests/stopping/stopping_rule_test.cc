#include "stopping/stopping_rule.h"

#include <deque>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "support/proto.h"

namespace kriger::stopping {
namespace {

// What every rule must do. The parameter is the part of a spec that picks one.
class StoppingRuleTest : public ::testing::TestWithParam<std::string> {
 protected:
  // A loss that falls from `level` + 1 towards `level`.
  static Series Curve(double level, const std::vector<int>& steps) {
    Series series;
    for (const int step : steps) series.Add(step, level + 1.0 / step);
    return series;
  }

  void AddPeers(int count, const std::vector<int>& steps,
                bool finished = true) {
    for (int i = 0; i < count; ++i) {
      peers_.push_back(
          {&curves_.emplace_back(Curve(0.01 * i, steps)), finished});
    }
  }

  std::optional<std::string> Judge(const Series& curve,
                                   const std::string& goal = "MINIMIZE") const {
    return MakeStoppingRule(test::ParseProto<v1::HyperparameterSpec>(
                                "hyperparameter_metric_tag: 'loss' goal: " +
                                goal + " " + GetParam()))
        ->Judge(curve, peers_);
  }

 private:
  std::deque<Series> curves_;
  std::vector<Peer> peers_;
};

TEST_P(StoppingRuleTest, StopsTheHopelessAndSparesTheGood) {
  AddPeers(5, {1, 2, 3, 4, 5, 6});
  EXPECT_NE(Judge(Curve(5, {1, 2, 3})), std::nullopt);
  EXPECT_EQ(Judge(Curve(-1, {1, 2, 3})), std::nullopt);
  EXPECT_EQ(Judge(Curve(5, {1, 2, 3}), "MAXIMIZE"), std::nullopt);
  EXPECT_NE(Judge(Curve(-5, {1, 2, 3}), "MAXIMIZE"), std::nullopt);
}

TEST_P(StoppingRuleTest, ComparesAtLikeProgress) {
  AddPeers(5, {10, 20, 30, 40});
  // Level with the others, though worse than their next report.
  EXPECT_EQ(Judge(Curve(0.02, {5, 15})), std::nullopt);
  EXPECT_NE(Judge(Curve(5, {5, 15})), std::nullopt);
}

TEST_P(StoppingRuleTest, OneOtherTrialIsTooLittleEvidence) {
  AddPeers(1, {1, 2, 3, 4, 5, 6});
  AddPeers(5, {1, 2}, /*finished=*/false);
  EXPECT_EQ(Judge(Curve(5, {1, 2, 3})), std::nullopt);
}

TEST_P(StoppingRuleTest, SparesATrialThatReportsOnce) {
  AddPeers(5, {100});
  EXPECT_EQ(Judge(Curve(5, {100})), std::nullopt);
  EXPECT_EQ(Judge(Curve(5, {50})), std::nullopt);
}

TEST_P(StoppingRuleTest, SparesATrialAtItsLastReport) {
  AddPeers(5, {10, 20, 30});
  EXPECT_EQ(Judge(Curve(5, {15, 30})), std::nullopt);
  // A larger batch gives as many epochs in fewer steps.
  EXPECT_EQ(Judge(Curve(5, {5, 10, 15})), std::nullopt);
}

TEST_P(StoppingRuleTest, WaitsUntilATrialHasShownTheLength) {
  AddPeers(5, {1, 2, 3}, /*finished=*/false);
  EXPECT_EQ(Judge(Curve(5, {1, 2, 3})), std::nullopt);
}

TEST_P(StoppingRuleTest, GivesASlowStarterATenthOfTheWay) {
  std::vector<int> steps(100);
  std::iota(steps.begin(), steps.end(), 1);
  AddPeers(5, steps);
  EXPECT_EQ(Judge(Curve(5, {1, 2, 9})), std::nullopt);
  EXPECT_NE(Judge(Curve(5, {1, 2, 10})), std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(
    Median, StoppingRuleTest,
    ::testing::Values("enable_trial_early_stopping: true"));

TEST(MakeStoppingRuleTest, IsOffUnlessAskedFor) {
  EXPECT_EQ(MakeStoppingRule({}), nullptr);
}

}  // namespace
}  // namespace kriger::stopping
