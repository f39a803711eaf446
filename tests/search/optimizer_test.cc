#include "kriger/optimizer.h"

#include <cmath>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "support/status.h"

namespace kriger {
namespace {

using State = Optimizer::Trial::State;
using test::MessageOf;
using test::Unwrap;

Optimizer::Options Line() {
  return {.parameters = {{"x", Double{0, 1}}}, .seed = 1};
}

double X(const Optimizer::Trial& trial) {
  return std::get<double>(trial.params.at("x"));
}

TEST(OptimizerTest, FollowsTheGoalWithinTheBudget) {
  for (const auto goal :
       {Optimizer::Goal::kMinimize, Optimizer::Goal::kMaximize}) {
    Optimizer::Options options = Line();
    options.goal = goal;
    options.max_trials = 15;
    Optimizer optimizer = Unwrap(Optimizer::Create(options));
    while (const auto trial = optimizer.Ask()) {
      ASSERT_OK(optimizer.Tell(trial->id, 2 + X(*trial)));
    }
    EXPECT_EQ(optimizer.Trials().size(), 15);
    EXPECT_EQ(optimizer.Best().value().objective,
              goal == Optimizer::Goal::kMinimize ? 2 : 3);
    EXPECT_TRUE(absl::IsFailedPrecondition(
        optimizer.AddTrial({{"x", 0.5}}, 1).status()));
  }
}

TEST(OptimizerTest, ValuesHaveTheirParametersTypes) {
  Optimizer optimizer = Unwrap(Optimizer::Create(
      {.parameters = {{"lr", Double{1e-5, 10, Scale::kLog}, 1e-5},
                      {"units", Integer{1, 1000000}, int64_t{1000000}},
                      {"batch", Discrete{{128, 64}}, int64_t{64}},
                      {"rate", Discrete{{0.5, 1}}, 1.0},
                      {"opt", Categorical{{"adam", "sgd"}}, "adam"},
                      {"amp", Boolean{}, false},
                      {.name = "momentum",
                       .type = Double{},
                       .when = {{"opt", {"sgd"}}}}}}));
  EXPECT_EQ(optimizer.Ask().value().params, (Params{{"lr", 1e-5},
                                                    {"units", int64_t{1000000}},
                                                    {"batch", int64_t{64}},
                                                    {"rate", 1.0},
                                                    {"opt", "adam"},
                                                    {"amp", false}}));
  for (const Optimizer::Trial& trial : optimizer.Ask(10)) {
    EXPECT_EQ(trial.params.contains("momentum"),
              trial.params.at("opt") == Value("sgd"));
  }
}

TEST(OptimizerTest, BadOptionsGiveEveryError) {
  const auto optimizer =
      Optimizer::Create({.parameters = {{"lr", Double{0, 1, Scale::kLog}},
                                        {"opt", Categorical{}},
                                        {"decay", Double{0, NAN}}},
                         .max_trials = 0});
  EXPECT_TRUE(absl::IsInvalidArgument(optimizer.status()));
  for (const char* word : {"lr", "opt", "decay", "maxTrials"}) {
    EXPECT_TRUE(absl::StrContains(MessageOf(optimizer), word))
        << word << " in " << MessageOf(optimizer);
  }
}

TEST(OptimizerTest, WarnsOfABoundThatNoStepHitsAndEndsWithTheSpace) {
  Optimizer optimizer = Unwrap(Optimizer::Create(
      {.parameters = {{"n", Integer{.min = 2, .max = 10, .step = 5}}},
       .algorithm = Optimizer::Algorithm::kGrid}));
  ASSERT_EQ(optimizer.warnings().size(), 1);
  EXPECT_TRUE(
      absl::StrContains(optimizer.warnings()[0], "10 cannot be reached"));
  EXPECT_EQ(optimizer.Ask(5).size(), 2);
  EXPECT_FALSE(optimizer.Ask().has_value());
}

TEST(OptimizerTest, AfterNanThenOneTheBestIsOne) {
  Optimizer optimizer = Unwrap(Optimizer::Create(Line()));
  optimizer.Ask(6);
  ASSERT_OK(optimizer.Tell(1, NAN));
  ASSERT_OK(optimizer.Tell(2, INFINITY));
  ASSERT_OK(optimizer.Fail(3));
  ASSERT_OK(optimizer.Cancel(4));
  EXPECT_FALSE(optimizer.Best().has_value());
  ASSERT_OK(optimizer.Tell(5, 1));
  EXPECT_EQ(optimizer.Best().value().objective, 1);
  std::vector<State> states;
  for (const auto& trial : optimizer.Trials()) states.push_back(trial.state);
  EXPECT_EQ(states, (std::vector{State::kFailed, State::kFailed, State::kFailed,
                                 State::kCancelled, State::kSucceeded,
                                 State::kRunning}));
}

TEST(OptimizerTest, ATrialEndsOnce) {
  Optimizer optimizer = Unwrap(Optimizer::Create(Line()));
  EXPECT_TRUE(absl::IsNotFound(optimizer.Tell(1, 0)));
  EXPECT_TRUE(absl::IsNotFound(optimizer.Fail(0)));
  ASSERT_OK(optimizer.Tell(optimizer.Ask().value().id, -1));
  EXPECT_TRUE(absl::IsFailedPrecondition(optimizer.Tell(1, 5)));
  EXPECT_EQ(optimizer.Best().value().objective, -1);
}

TEST(OptimizerTest, LearnsFromAddedTrialsAndRefusesBadOnes) {
  Optimizer optimizer = Unwrap(Optimizer::Create(Line()));
  EXPECT_TRUE(
      absl::IsInvalidArgument(optimizer.AddTrial({{"x", 2.0}}, 1).status()));
  EXPECT_TRUE(
      absl::IsInvalidArgument(optimizer.AddTrial({{"y", 0.0}}, 1).status()));
  for (int i = 0; i <= 10; ++i) {
    const double x = i / 10.0;
    EXPECT_EQ(Unwrap(optimizer.AddTrial({{"x", x}}, -std::pow(x - 0.75, 2))),
              i + 1);
  }
  EXPECT_NEAR(X(optimizer.Ask().value()), 0.75, 0.04);
}

TEST(OptimizerTest, TheParetoSetHasTheFeasibleTrialsThatNoneBeats) {
  Optimizer::Options options = Line();
  options.objectives = {{"accuracy"}, {"ms", Optimizer::Goal::kMinimize}};
  options.metric_constraints = {{.metric = "ms", .max = 20}};
  Optimizer optimizer = Unwrap(Optimizer::Create(options));
  optimizer.Ask(7);
  const auto tell = [&](int64_t id, double accuracy, double ms) {
    return optimizer.Tell(id, {{"accuracy", accuracy}, {"ms", ms}});
  };
  ASSERT_OK(tell(1, 0.99, 21));
  EXPECT_FALSE(optimizer.Best().has_value());
  EXPECT_TRUE(absl::StrContains(MessageOf(optimizer.Tell(2, 0.5)), "ms"));
  EXPECT_TRUE(absl::IsInvalidArgument(
      optimizer.Tell(2, {{"accuracy", 0}, {"ms", 0}}, Optimizer::Seconds(-1))));
  ASSERT_OK(tell(2, 0.5, 5));
  ASSERT_OK(tell(3, 0.9, 20));
  ASSERT_OK(tell(4, 0.5, 6));
  ASSERT_OK(tell(5, 0.9, 20));
  ASSERT_OK(tell(6, 1, NAN));
  std::vector<int64_t> ids;
  for (const auto& trial : optimizer.ParetoSet()) ids.push_back(trial.id);
  EXPECT_EQ(ids, (std::vector<int64_t>{3, 2}));
  EXPECT_EQ(optimizer.Best().value().metrics.at("ms"), 20);
  EXPECT_FALSE(optimizer.Trials()[0].feasible);
  EXPECT_EQ(optimizer.Trials()[5].state, State::kFailed);
}

TEST(OptimizerTest, KeepsParameterConstraintsAndRefusesImpossibleOnes) {
  Optimizer::Options options = {.parameters = {{"n", Integer{1, 20}}},
                                .parameter_constraints = {"n % 7 == 0"}};
  EXPECT_EQ(Unwrap(Optimizer::Create(options)).Ask(9).size(), 2);
  options.parameter_constraints.emplace_back("n > 14");
  EXPECT_TRUE(absl::StrContains(MessageOf(Optimizer::Create(options)),
                                "cannot be satisfied"));
}

TEST(OptimizerTest, AWarmStartBeginsAtTheEarlierBest) {
  Optimizer earlier = Unwrap(Optimizer::Create(Line()));
  for (const double x : {0.1, 0.8, 0.4})
    Unwrap(earlier.AddTrial({{"x", x}}, x));
  Optimizer::Options options = Line();
  options.objectives = {{"accuracy"}};
  options.warm_start = {earlier.Trials()};
  EXPECT_EQ(X(Unwrap(Optimizer::Create(options)).Ask().value()), 0.8);
}

TEST(OptimizerTest, AsksForWhatFitsInTheRemainingTime) {
  Optimizer::Options options = Line();
  options.time_aware = true;
  Optimizer optimizer = Unwrap(Optimizer::Create(options));
  for (const double x : {0.0, 0.1, 0.3, 0.55, 0.7, 0.8}) {
    Unwrap(optimizer.AddTrial({{"x", x}}, {{"objective", x}},
                              Optimizer::Seconds(std::pow(100, x))));
  }
  EXPECT_LT(X(optimizer.Ask(1, std::chrono::seconds(10)).front()), 0.5);
  EXPECT_GT(X(optimizer.Ask(1, std::chrono::hours(1)).front()), 0.8);
}

TEST(OptimizerTest, ADrawnSeedRepeatsTheRun) {
  Optimizer::Options options = Line();
  options.seed.reset();
  Optimizer first = Unwrap(Optimizer::Create(options));
  EXPECT_NE(Unwrap(Optimizer::Create(options)).seed(), first.seed());
  options.seed = first.seed();
  EXPECT_EQ(X(Unwrap(Optimizer::Create(options)).Ask(4).back()),
            X(first.Ask(4).back()));
}

TEST(OptimizerTest, ThreeClientsAtOnceGetDifferentPointsAndIds) {
  Optimizer::Options options = Line();
  options.max_trials = 60;
  Optimizer optimizer = Unwrap(Optimizer::Create(options));
  const auto client = [&] {
    while (const auto trial = optimizer.Ask()) {
      // A shared id would fail here, as told twice.
      EXPECT_OK(optimizer.Tell(trial->id, std::sin(9 * X(*trial))));
    }
  };
  {
    const std::jthread clients[] = {std::jthread(client), std::jthread(client),
                                    std::jthread(client)};
  }
  std::set<double> points;
  for (const auto& trial : optimizer.Trials()) points.insert(X(trial));
  EXPECT_EQ(points.size(), 60);
}

}  // namespace
}  // namespace kriger
