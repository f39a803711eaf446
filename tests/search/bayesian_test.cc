// How well the Bayesian searcher searches. Rounding differs between CPU paths
// and so do the runs, so these tests judge several seeds, with wide margins.

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

constexpr int kSeeds = 9;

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

// At most 0, off centre.
double Bowl(const Point& x) {
  return -std::pow(Distance(x, Point(x.size(), 0.27)), 2);
}

TEST(BayesianTest, StartsAtTheCentreAndThenCoversEachRange) {
  const std::vector<Point> points = Harness(UnitCube(3)).Peek(5);
  EXPECT_EQ(points[0], Point(3, 0.5));
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<int> quarters;
    for (int i = 1; i < 5; ++i) {
      quarters.push_back(static_cast<int>(4 * points[i][axis]));
    }
    std::ranges::sort(quarters);
    EXPECT_EQ(quarters, (std::vector{0, 1, 2, 3}));
  }
}

TEST(BayesianTest, TenAsksWithNoTellAreClearlySeparated) {
  for (const int dimensions : {1, 2, 6}) {
    for (int seed = 1; seed <= kSeeds; ++seed) {
      Harness study(UnitCube(dimensions), seed);
      study.Run(10, Bowl);
      std::vector<Point> points;
      for (int i = 0; i < 10; ++i) {
        points.push_back(study.trials().at(study.Ask(1).at(0)).point);
      }
      EXPECT_GT(LeastDistance(points), 0.02) << dimensions << " " << seed;
    }
  }
}

TEST(BayesianTest, ManyAsksBeforeAnyResultSpreadOut) {
  // Random points come within about 0.01.
  EXPECT_GT(LeastDistance(Harness(UnitCube(2)).Peek(64)), 0.04);
}

TEST(BayesianTest, ConvergesWithFiveWorkers) {
  const double best = MedianOverSeeds([](int seed) {
    Harness study(UnitCube(4), seed);
    study.Ask(5);
    for (int id = 1; id <= 50; ++id) {
      study.Evaluate(id, Bowl);
      study.Ask(1);
    }
    return study.BestScore();
  });
  EXPECT_GT(best, -1e-3);
}

TEST(BayesianTest, AnOutlierCountsAsNoMoreThanABadResult) {
  const auto search_after = [](int seed, double eleventh) {
    Harness study(UnitCube(2), seed);
    const auto near_one = [](const Point& x) { return Bowl(x) - 1; };
    study.Run(10, near_one);
    study.Add({0.95, 0.9}, Outcome::kScored, eleventh);
    study.Run(15, near_one);
    return study;
  };
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Harness study = search_after(seed, -1e50);
    EXPECT_EQ(study.Points(), search_after(seed, -2.5).Points());
    EXPECT_GT(study.BestScore(), -1.001);
  }
}

TEST(BayesianTest, KeepsExploringWhenEveryOutcomeIsEqual) {
  for (const double outcome : {0.0, 7.0, std::nan("")}) {
    Harness study(UnitCube(2));
    study.Run(40, [&](const Point&) { return outcome; });
    EXPECT_GT(LeastDistance(study.Points()), 0.05);
  }
}

TEST(BayesianTest, ReachesAnOptimumOnABoundExactly) {
  EXPECT_EQ(
      MedianBest(UnitCube(2), 20, [](const Point& x) { return x[0] - x[1]; }),
      1);
}

TEST(BayesianTest, LearnsWhereTrialsFail) {
  // Seven tenths of the space fail.
  const auto function = [](const Point& x) {
    return x[0] > 0.55 || x[1] > 0.55 ? NAN : Bowl(x);
  };
  const double failures = MedianOverSeeds([&](int seed) {
    Harness study(UnitCube(2), seed);
    study.Run(40, function);
    EXPECT_GT(study.BestScore(), -1e-3);
    return std::ranges::count_if(study.trials(), [](const auto& trial) {
      return trial.second.outcome == Outcome::kFailed;
    });
  });
  EXPECT_LT(failures, 12);
}

TEST(BayesianTest, AStoppedTrialIsNoLureWhateverItShowedLast) {
  const double distance = MedianOverSeeds([](int seed) {
    Harness study(UnitCube(2), seed);
    study.Run(15, Bowl);
    study.Add({0.9, 0.9}, Outcome::kStoppedEarly, 100);
    return Distance(study.Peek(1).at(0), {0.27, 0.27});
  });
  EXPECT_LT(distance, 0.2);
}

TEST(BayesianTest, LearnsFromStoppedTrials) {
  const double best = MedianOverSeeds([](int seed) {
    Harness study(UnitCube(3), seed);
    for (int i = 0; i < 40; ++i) {
      const int64_t id = study.Ask(1).at(0);
      const double score = Bowl(study.trials().at(id).point);
      study.End(id, score < -0.05 ? Outcome::kStoppedEarly : Outcome::kScored,
                score < -0.05 ? score - 3 : score);
    }
    return study.BestScore();
  });
  EXPECT_GT(best, -1e-3);
}

TEST(BayesianTest, FindsTheExactOptimumAmongIntegersAndCategories) {
  const std::string params =
      Param("n", "type: INTEGER min_value: 1 max_value: 50") +
      Param("m", "type: INTEGER min_value: 1 max_value: 50") +
      Param("c",
            "type: CATEGORICAL categorical_values: ['a', 'b', 'c', 'd', 'e']");
  EXPECT_EQ(MedianBest(params, 45,
                       [](const Point& x) {
                         return -std::pow(x[0] - 11, 2) -
                                std::pow(x[1] - 37, 2) - (x[2] == 4 ? 0 : 100);
                       }),
            0);
}

TEST(BayesianTest, TunesTheParametersOfTheBetterBranch) {
  const auto under = [](const std::string& name, const std::string& model) {
    return Param(
        name,
        "type: DOUBLE min_value: 0 max_value: 1 when { parent: 'model' "
        "values { string_value: '" +
            model + "' } }");
  };
  const std::string params =
      Param("model", "type: CATEGORICAL categorical_values: ['net', 'tree']") +
      under("lr", "net") + under("decay", "net") + under("depth", "tree");
  EXPECT_GT(
      MedianBest(params, 40,
                 [](const Point& x) {
                   return x[0] == 0 ? Bowl({x[1], x[2]}) : Bowl({x[3]}) - 0.2;
                 }),
      -1e-4);
}

TEST(BayesianTest, SeesThroughNoise) {
  const double last_trials = MedianOverSeeds([](int seed) {
    std::mt19937 bits(seed);
    std::normal_distribution<double> noise(0, 0.03);
    Harness study(UnitCube(3), seed);
    study.Run(60, [&](const Point& x) { return Bowl(x) + noise(bits); });
    std::vector<double> truth;
    for (int id = 41; id <= 60; ++id) {
      truth.push_back(Bowl(study.trials().at(id).point));
    }
    std::ranges::sort(truth);
    return truth[truth.size() / 2];
  });
  // A random point scores about -0.4.
  EXPECT_GT(last_trials, -0.05);
}

TEST(BayesianTest, FindsTheFewParametersThatMatterAmongMany) {
  EXPECT_GT(MedianBest(UnitCube(30), 60,
                       [](const Point& x) {
                         return Bowl({x[3], x[11], x[29]});
                       }),
            -1e-3);
}

TEST(BayesianTest, StillImprovesOnThousandsOfTrials) {
  Harness study(UnitCube(6));
  for (const Point& point :
       Harness(UnitCube(6), 7, v1::HyperparameterSpec::RANDOM_SEARCH)
           .Peek(3000)) {
    study.Add(point, Outcome::kScored, Bowl(point));
  }
  const double before = study.BestScore();
  study.Run(15, Bowl);
  EXPECT_GT(study.BestScore(), before / 10);
}

TEST(BayesianTest, DiscardingAResultBringsANewFit) {
  Harness study(UnitCube(2));
  study.Run(60, Bowl);
  study.Restart("");
  study.Peek(1);
  const std::string state = study.searcher().SaveState();
  study.Run(3, Bowl);
  EXPECT_EQ(study.searcher().SaveState(), state);
  study.Forget(2);
  study.Peek(1);
  EXPECT_NE(study.searcher().SaveState(), state);
}

}  // namespace
}  // namespace kriger::search
