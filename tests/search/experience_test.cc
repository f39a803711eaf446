// What the Bayesian search makes of trials from elsewhere: from before an edit
// of the space, and from earlier studies.

#include <cmath>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

using Spec = v1::HyperparameterSpec;

Function BowlAt(const Point& top, double scale = 1) {
  return [=](const Point& x) { return -scale * std::pow(Distance(top, x), 2); };
}

std::string Range(const std::string& name, const std::string& bounds) {
  return Param(name, "type: DOUBLE " + bounds);
}

TEST(EditTest, TrialsBeyondTheNewBoundsShowTheWay) {
  const Point top = {0.62, 0.3, 0.7};
  const double miss = MedianOverSeeds([&](int seed) {
    Harness study(UnitCube(3), seed);
    for (const Point& point :
         Harness(UnitCube(3), seed, Spec::RANDOM_SEARCH).Peek(90)) {
      if (point[2] > 0.6 && point[2] < 0.8) continue;
      study.Add(point, Outcome::kScored, BowlAt(top)(point));
    }
    study.Edit(UnitCube(2) + Range("x2", "min_value: 0.6 max_value: 0.8"));
    study.Run(1, BowlAt(top));
    return Distance(study.Points().back(), top);
  });
  EXPECT_LT(miss, 0.1);
}

TEST(EditTest, FollowsTheSlopeIntoAWiderRange) {
  const Function bowl = BowlAt({1.6, 0.3});
  EXPECT_GT(MedianOverSeeds([&](int seed) {
              Harness study(UnitCube(2), seed);
              study.Run(20, bowl);
              study.Edit(Range("x0", "min_value: 0 max_value: 2") +
                         Range("x1", "min_value: 0 max_value: 1"));
              study.Run(6, bowl);
              return study.BestScore();
            }),
            -0.003);
}

TEST(EditTest, ARemovedCategoryTeachesButIsNotTheOneToBeat) {
  const auto space = [](const std::string& listed) {
    return UnitCube(3) +
           Param("c", "type: CATEGORICAL categorical_values: " + listed);
  };
  const auto bowl = [](const Point& x) {
    return BowlAt({0.2, 0.7, 0.4})({x[0], x[1], x[2]});
  };
  EXPECT_GT(MedianOverSeeds([&](int seed) {
              Harness study(space("['a', 'b', 'c']"), seed);
              study.Run(30,
                        [&](const Point& x) { return bowl(x) + (x[3] == 2); });
              study.Edit(space("['a', 'b']"));
              study.Run(5, bowl);
              double best = -1;
              for (int id = 31; id <= 35; ++id) {
                best = std::max(best, study.trials().at(id).score);
              }
              return best;
            }),
            -0.01);
}

// The fit bends this range hard, and the bend has a pole just beyond it.
TEST(EditTest, TrialsFarBeyondABentRangeDoNoHarm) {
  const Function valley = [](const Point& x) {
    return -std::pow(std::log((std::abs(x[0]) + 1e-4) / 0.02), 2);
  };
  Harness study(Range("x", "min_value: -1e9 max_value: 1e9"));
  for (const double x : {-1e9, -0.3, -0.1, -0.06, 1.1, 7.0, 1e8}) {
    study.Add({x}, Outcome::kScored, -30 - std::log1p(std::abs(x)));
  }
  study.Edit(Range("x", "min_value: 0 max_value: 1"));
  study.Run(25, valley);
  EXPECT_GT(study.BestScore(), -0.05);
}

TEST(ConstraintTest, TheModelFindsAnOptimumOnTheEdgeOfWhatIsAllowed) {
  const auto best = [](const std::string& constraint) {
    return MedianOverSeeds([&](int seed) {
      Harness study(UnitCube(3) + Constraint(constraint), seed);
      study.Run(20, BowlAt({0.7, 0.5, 0.4}));
      return study.BestScore();
    });
  };
  // The nearest point of the plane is 0.2 lower in each parameter.
  EXPECT_GT(best("x0 + x1 + x2 <= 1"), -0.123);
  EXPECT_GT(best("x0 + x1 + x2 == 1"), -0.123);
}

const Point kTop = {0.2, 0.75, 0.3, 0.8, 0.6, 0.25};

PastStudy PastOf(const Function& function, int trials, int seed) {
  Harness past(UnitCube(6), seed + 100, Spec::RANDOM_SEARCH);
  past.Run(trials, function);
  return past.AsPast();
}

double MedianAfter(int trials,
                   const std::function<std::vector<PastStudy>(int)>& past) {
  return MedianOverSeeds([&](int seed) {
    Harness study(UnitCube(6), seed);
    study.SetPast(past(seed));
    study.Run(trials, BowlAt(kTop));
    return study.BestScore();
  });
}

std::vector<PastStudy> NoPast(int /*seed*/) { return {}; }

TEST(WarmStartTest, ARelatedStudyOnAnotherScaleHalvesTheTrials) {
  const Function related = BowlAt({0.25, 0.7, 0.3, 0.85, 0.55, 0.25}, 1000);
  const auto past = [&](int seed) {
    return std::vector<PastStudy>{PastOf(related, 100, seed)};
  };
  EXPECT_GT(MedianAfter(6, past), MedianAfter(12, NoPast));
  // It goes on to its own best point, and does not stay at the past's.
  EXPECT_GT(MedianAfter(20, past), MedianAfter(20, NoPast) / 3);
}

TEST(WarmStartTest, AMisleadingStudyFades) {
  const Function opposite = BowlAt(kTop, -1);
  EXPECT_GT(
      MedianAfter(35,
                  [&](int seed) {
                    return std::vector<PastStudy>{PastOf(opposite, 60, seed)};
                  }),
      MedianAfter(28, NoPast));
}

TEST(WarmStartTest, PicksTheRelatedOneOutOfSeveralThoughItLacksAParameter) {
  const auto past = [](int seed) {
    PastStudy partial = PastOf(
        [](Point x) {
          x[5] = 0;
          return BowlAt(kTop)(x);
        },
        80, seed);
    for (Observation& trial : partial) trial.point[5] = NAN;
    return std::vector<PastStudy>{PastOf(BowlAt(Point(6, 0.9)), 40, seed),
                                  partial};
  };
  EXPECT_GT(MedianAfter(12, past), MedianAfter(12, NoPast) / 2);
}

TEST(WarmStartTest, DefaultsComeFirstAndThenTheWinner) {
  Harness study(Range(
      "x", "min_value: 0 max_value: 1 default_value { double_value: 0.1 }"));
  Harness past(UnitCube(1));
  for (const double x : {0.3, 0.8, 0.5}) past.Add({x}, Outcome::kScored, x);
  study.SetPast({past.AsPast()});
  EXPECT_EQ(study.Peek(2), (std::vector<Point>{{0.1}, {0.8}}));
}

TEST(WarmStartTest, TheFirstTrialIsTheWinnerOfThousands) {
  PastStudy past = PastOf(BowlAt(kTop), 5000, 1);
  past[1234].point = kTop;
  past[1234].score = 0;
  Harness study(UnitCube(6));
  study.SetPast({past});
  EXPECT_LT(Distance(study.Peek(1).front(), kTop), 1e-9);
}

}  // namespace
}  // namespace kriger::search
