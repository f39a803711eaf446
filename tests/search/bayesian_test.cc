// How well the Bayesian searcher searches.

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

// At most 0, off centre.
double Bowl(const Point& x) {
  return -std::pow(Distance(x, Point(x.size(), 0.27)), 2);
}

TEST(BayesianTest, StartsAtTheCentreAndThenCoversTheMiddleOfEachRange) {
  const std::vector<Point> points = Harness(UnitCube(3)).Peek(5);
  EXPECT_EQ(points[0], Point(3, 0.5));
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<int> quarters;
    for (int i = 1; i < 5; ++i) {
      quarters.push_back(
          static_cast<int>(std::floor(4 * (points[i][axis] - 0.2) / 0.6)));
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
      points.reserve(10);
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

TEST(BayesianTest, OfTenTrialsFiveAtATimeTheSecondFiveUseTheModel) {
  // The first five are the same whichever way the results slope.
  const auto second_five = [](double slope) {
    return MedianOverSeeds([&](int seed) {
      Harness study(UnitCube(3), seed);
      study.set_budget(10);
      for (const int64_t id : study.Ask(5)) {
        study.Evaluate(id, [&](const Point& x) { return slope * x[0]; });
      }
      double sum = 0;
      for (const Point& point : study.Peek(5)) sum += point[0];
      return sum / 5;
    });
  };
  EXPECT_GT(second_five(1), 0.65);
  EXPECT_LT(second_five(-1), 0.35);
}

TEST(BayesianTest, ConvergesWithFiveWorkers) {
  const double best = MedianOverSeeds([](int seed) {
    Harness study(UnitCube(4), seed);
    study.set_budget(50);
    study.Ask(5);
    for (int id = 1; id <= 50; ++id) {
      study.Evaluate(id, Bowl);
      if (id <= 45) study.Ask(1);
    }
    return study.BestScore();
  });
  EXPECT_GT(best, -1e-3);
}

TEST(BayesianTest, LargeBatchesConvergeAndStaySpread) {
  const double best = MedianOverSeeds([](int seed) {
    Harness study(UnitCube(6), seed);
    study.set_budget(256);
    for (int batch = 0; batch < 4; ++batch) {
      EXPECT_GT(LeastDistance(study.Peek(64)), 0.029);
      const std::vector<int64_t> ids = study.Ask(64);
      EXPECT_EQ(ids.size(), 64);
      for (const int64_t id : ids) study.Evaluate(id, Bowl);
    }
    return study.BestScore();
  });
  // Random search reaches about -0.07.
  EXPECT_GT(best, -2e-3);
}

TEST(BayesianTest, SeesPastTrialsThatWentBadByChance) {
  const double best = MedianOverSeeds([](int seed) {
    std::mt19937 bits(seed);
    Harness study(UnitCube(4), seed);
    study.Run(60,
              [&](const Point& x) { return bits() % 7 == 0 ? -20 : Bowl(x); });
    return study.BestScore();
  });
  EXPECT_GT(best, -3e-3);
}

TEST(BayesianTest, CopesWithARangeThatLacksItsLogScale) {
  EXPECT_GT(
      MedianBest(
          UnitCube(3), 40,
          [](const Point& x) {
            return Bowl({std::log1p(200 * x[0]) / std::log1p(200), x[1], x[2]});
          }),
      -1e-3);
}

TEST(BayesianTest, TrustsAForecastAsFarAsItsSpreadAllows) {
  // The forecast says that the middle of the best region is bad.
  const auto distance_of_next = [](double optimistic_score) {
    return MedianOverSeeds([&](int seed) {
      Harness study(UnitCube(1), seed);
      for (const double x : {0.0, 0.08, 0.46, 0.55, 0.7, 0.85, 1.0}) {
        study.Add({x}, Outcome::kScored, Bowl({x}));
      }
      study.searcher().Observe({.trial_id = 100,
                                .point = {0.27},
                                .outcome = Outcome::kStoppedEarly,
                                .score = -0.15,
                                .end_order = 100,
                                .optimistic_score = optimistic_score});
      study.set_budget(8);
      return Distance(study.Peek(1).at(0), {0.27});
    });
  };
  EXPECT_GT(distance_of_next(-0.149), 0.13);
  EXPECT_LT(distance_of_next(0.5), 0.13);
}

TEST(BayesianTest, AnOutlierCountsAsAFailure) {
  const auto search_after = [](int seed, Outcome eleventh) {
    Harness study(UnitCube(2), seed);
    const auto near_one = [](const Point& x) { return Bowl(x) - 1; };
    study.Run(10, near_one);
    study.Add({0.95, 0.9}, eleventh, -1e50);
    study.Run(15, near_one);
    return study;
  };
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Harness study = search_after(seed, Outcome::kScored);
    EXPECT_EQ(study.Points(), search_after(seed, Outcome::kFailed).Points());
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
  // Half of random search's 28. Some go to finding where the edge lies.
  EXPECT_LE(failures, 14);
}

TEST(BayesianTest, FindsAnOptimumRightBesideDivergence) {
  const auto function = [](const Point& x) {
    if (x[0] > 0.8) return std::nan("");
    return x[0] > 0.7
               ? -1e12
               : x[0] - 0.7 - std::pow(x[1] - 0.2, 2) - std::pow(x[2] - 0.6, 2);
  };
  EXPECT_GT(MedianBest(UnitCube(3), 50, function), -0.02);
}

TEST(BayesianTest, DefaultsDrawEarlyTrialsAndBadOnesFade) {
  const auto with_defaults = [](const std::string& value) {
    std::string params;
    for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
      params += Param(name,
                      "type: DOUBLE min_value: 0 max_value: 1 default_value { "
                      "double_value: " +
                          value + " }");
    }
    return params;
  };
  // Both start at the same point, but only the first believes in it.
  const auto distance_from_start = [](const std::string& params) {
    return MedianOverSeeds([&](int seed) {
      Harness study(params, seed);
      study.Run(5, Bowl);
      return Distance(study.Peek(1).at(0), Point(6, 0.5));
    });
  };
  EXPECT_LT(distance_from_start(with_defaults("0.5")),
            0.8 * distance_from_start(UnitCube(6)));
  EXPECT_GT(MedianBest(with_defaults("0.95"), 60, Bowl), -0.01);
}

TEST(BayesianTest, CopesWithAHundredParametersOrHundredsOfCategories) {
  Harness wide(UnitCube(100));
  wide.Run(60, Bowl);
  EXPECT_GT(wide.BestScore(), 0.8 * Bowl(Point(100, 0.5)));

  std::string categories = "type: CATEGORICAL";
  for (int i = 0; i < 300; ++i)
    categories += " categorical_values: '" + std::to_string(i) + "'";
  const auto one_in_ten_is_good = [](const Point& x) {
    return Bowl({x[0], x[1]}) - (std::fmod(x[2], 10) == 3 ? 0 : 0.2);
  };
  EXPECT_GT(
      MedianBest(UnitCube(2) + Param("c", categories), 60, one_in_ten_is_good),
      -0.01);
}

TEST(BayesianTest, AStoppedTrialIsNoLureWhateverItShowedLast) {
  const double distance = MedianOverSeeds([](int seed) {
    Harness study(UnitCube(2), seed);
    study.Run(15, Bowl);
    study.Add({0.9, 0.9}, Outcome::kStoppedEarly, 100);
    study.set_budget(17);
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

TEST(BayesianTest, ALongStudyGainsFromDetailThatTheModelTakesForNoise) {
  const auto rippled = [](const Point& x) {
    double score = Bowl(x);
    for (const double unit : x)
      score -= 0.1 * std::pow(std::sin(60 * (unit - 0.27)), 2);
    return score;
  };
  // The ripples take 0.4 off on average, and the model alone gets to -0.2.
  Harness study(UnitCube(8));
  study.Run(600, rippled);
  EXPECT_GT(study.BestScore(), -0.11);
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
