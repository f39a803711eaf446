// The Bayesian search with several objectives, and with limits on metrics.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

// The front is the line m0 + m1 = 1, where the other parameters are 0.3.
void ScoreOnLine(Observation& trial) {
  const Point& x = trial.point;
  const double miss = std::pow(x[1] - 0.3, 2) + std::pow(x[2] - 0.3, 2);
  trial.score = x[0] - miss;
  trial.other_scores = {1 - x[0] - miss};
}

// What the finished trials dominate above (0, 0). ScoreOnLine's front has 0.5.
double Area(const Harness& study) {
  std::vector<std::pair<double, double>> scores;
  for (const auto& [id, trial] : study.trials()) {
    if (trial.outcome != Outcome::kScored) continue;
    scores.emplace_back(std::max(trial.score, 0.0), trial.other_scores[0]);
  }
  std::ranges::sort(scores, std::greater());
  double area = 0;
  double height = 0;
  for (const auto& [first, second] : scores) {
    area += first * std::max(second - height, 0.0);
    height = std::max(height, second);
  }
  return area;
}

// 30 evenly spaced points of the front have 0.484, and random ones 0.40.
TEST(TradeOffTest, CoversTheFront) {
  EXPECT_GT(MedianOverSeeds([](int seed) {
              Harness study(UnitCube(3) + Objectives(2), seed);
              study.Run(30, ScoreOnLine);
              return Area(study);
            }),
            0.47);
}

TEST(TradeOffTest, CoversItWithWorkersFailuresAndStoppedTrials) {
  const Measure measure = [](Observation& trial) {
    ScoreOnLine(trial);
    if (trial.point[1] > 0.55) trial.outcome = Outcome::kFailed;
    if (trial.point[2] > 0.55) trial.outcome = Outcome::kStoppedEarly;
  };
  EXPECT_GT(MedianOverSeeds([&](int seed) {
              Harness study(UnitCube(3) + Objectives(2), seed);
              study.set_budget(36);
              study.Ask(4);
              for (int id = 1; id <= 36; ++id) {
                study.Evaluate(id, measure);
                if (id <= 32) study.Ask(1);
              }
              return Area(study);
            }),
            0.44);
}

// Each objective wants its own parameter high, and all want the last at 0.2.
// Random points miss that by 0.3.
TEST(TradeOffTest, ReachesTheFrontOfManyObjectives) {
  for (const int count : {3, 8}) {
    Harness study(UnitCube(count + 1) + Objectives(count));
    study.Run(45, [&](Observation& trial) {
      const Point& x = trial.point;
      double shared = 4 * std::pow(x.back() - 0.2, 2);
      for (int i = 0; i < count; ++i) shared += x[i] * x[i] / count;
      trial.score = x[0] - shared;
      for (int i = 1; i < count; ++i)
        trial.other_scores.push_back(x[i] - shared);
    });
    std::vector<double> misses;
    for (int id = 31; id <= 45; ++id) {
      misses.push_back(std::abs(study.trials().at(id).point.back() - 0.2));
    }
    std::ranges::sort(misses);
    EXPECT_LT(misses[7], 0.08) << count;
  }
}

// The front is an eighth of a sphere. On its edges an objective is 0 but for
// rounding, beside which the rest must not seem to have diverged.
TEST(TradeOffTest, LeavesTheBoundOfAnObjectiveForTheMiddleOfTheFront) {
  const auto in_the_middle = [](int seed) {
    Harness study(UnitCube(3) + Objectives(3), seed);
    int count = 0;
    study.Run(40, [&](Observation& trial) {
      const double up = trial.point[0] * std::numbers::pi / 2;
      const double around = trial.point[1] * std::numbers::pi / 2;
      const double radius = 1 + std::pow(trial.point[2] - 0.2, 2);
      trial.score = -radius * std::cos(up) * std::cos(around);
      trial.other_scores = {-radius * std::cos(up) * std::sin(around),
                            -radius * std::sin(up)};
      count +=
          radius < 1.02 && trial.score < -0.1 && trial.other_scores[1] < -0.1;
    });
    return count;
  };
  EXPECT_GE(MedianOverSeeds(in_the_middle), 10);
}

TEST(TradeOffTest, AnObjectiveThatNeverVariesLeavesTheOther) {
  Harness study(UnitCube(2) + Objectives(2));
  study.Run(25, [](Observation& trial) {
    trial.other_scores = {-Distance(trial.point, {0.3, 0.8})};
  });
  EXPECT_LT(Distance(study.Peek(1).front(), {0.3, 0.8}), 0.1);
}

TEST(TradeOffTest, KeepsToTheFeasiblePartOfTheFront) {
  Harness study(UnitCube(3) + Objectives(2) + Limit("ms", "max_value: 2"));
  study.Run(40, [](Observation& trial) {
    ScoreOnLine(trial);
    trial.limited_values = {std::exp2(4 * trial.point[0])};
  });
  int on_it = 0;
  for (int id = 21; id <= 40; ++id) {
    const Observation& trial = study.trials().at(id);
    on_it +=
        trial.point[0] <= 0.25 && trial.score + trial.other_scores[0] > 0.98;
  }
  EXPECT_GE(on_it, 13);
}

TEST(TradeOffTest, GoesOnWithMoreResultsThanTheModelHolds) {
  const std::string spec = UnitCube(3) + Objectives(2);
  Harness study(spec);
  for (Point point :
       Harness(spec, 1, v1::HyperparameterSpec::RANDOM_SEARCH).Peek(700)) {
    // Half are on the front, but for a gap.
    if (point[1] < 0.5 && std::abs(point[0] - 0.7) > 0.1)
      point[1] = point[2] = 0.3;
    else
      point[1] = 0.6 + point[1] / 3;
    study.Evaluate(study.Add(point, Outcome::kPending), ScoreOnLine);
  }
  // Others may extend the ends.
  EXPECT_TRUE(std::ranges::any_of(study.Peek(4), [](const Point& point) {
    return Distance(point, {0.7, 0.3, 0.3}) < 0.08;
  }));
}

// The best feasible score after `trials`, or -1.
double BestWithin(const std::string& bounds, double least, double most,
                  int dimensions, int trials, const Function& score,
                  const Function& metric) {
  return MedianOverSeeds([&](int seed) {
    Harness study(UnitCube(dimensions) + Limit("ms", bounds), seed);
    double best = -1;
    study.Run(trials, [&](Observation& trial) {
      trial.score = score(trial.point);
      const double value = metric(trial.point);
      trial.limited_values = {value};
      if (least <= value && value <= most) best = std::max(best, trial.score);
    });
    return best;
  });
}

double Sum(const Point& x) { return x[0] + x[1]; }
double Norm(const Point& x) { return std::hypot(x[0], x[1]); }

TEST(LimitTest, FindsAnOptimumOnTheBoundary) {
  const double best = 0.6 * std::sqrt(2.0);
  EXPECT_GT(BestWithin("max_value: 0.6", 0, 0.6, 2, 25, Sum, Norm),
            best - 0.005);
  const auto throughput = [](const Point& x) { return std::exp(-9 * Norm(x)); };
  EXPECT_GT(
      BestWithin("min_value: 0.0045166", 0.0045166, 1, 2, 25, Sum, throughput),
      best - 0.005);
}

TEST(LimitTest, KeepsWithinANarrowBand) {
  EXPECT_GT(
      BestWithin("min_value: 0.59 max_value: 0.6", 0.59, 0.6, 2, 25, Sum, Norm),
      0.6 * std::sqrt(2.0) - 0.01);
}

TEST(LimitTest, FindsAFeasibleThousandthThatTheObjectiveLeadsAwayFrom) {
  const auto distance = [](const Point& x) {
    return Distance(x, {0.15, 0.2, 0.8, 0.3});
  };
  EXPECT_GT(BestWithin("max_value: 0.12", 0, 0.12, 4, 30, Sum, distance), 0.4);
}

TEST(LimitTest, AFlagThatSitsOnItsLimitKeepsIt) {
  const auto overflows = [](const Point& x) { return x[0] > 0.7 ? 1.0 : 0.0; };
  EXPECT_GT(BestWithin("max_value: 0", 0, 0, 2, 30, Sum, overflows), 1.66);
}

TEST(LimitTest, AvoidsWhereTheMetricGoesMissing) {
  Harness study(UnitCube(2) + Limit("ms", "max_value: 5"));
  int missing = 0;
  double best = 0;
  study.Run(40, [&](Observation& trial) {
    trial.score = Sum(trial.point);
    trial.limited_values = {trial.point[0] > 0.7 ? NAN : Norm(trial.point)};
    // The best is on the edge, so near misses are to be expected.
    missing += trial.point[0] > 0.75;
    if (trial.point[0] <= 0.7) best = std::max(best, trial.score);
  });
  EXPECT_LT(missing, 16);
  EXPECT_GT(best, 1.68);
}

}  // namespace
}  // namespace kriger::search
