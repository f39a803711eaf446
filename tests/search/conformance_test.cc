// What every Searcher must do. The harness checks each point's validity and
// novelty, so every test here checks those too.

#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

using Spec = v1::HyperparameterSpec;

double Wavy(const Point& point) {
  double sum = 0;
  for (const double value : point) {
    if (!std::isnan(value)) sum += std::sin(3 * value + 1);
  }
  return sum;
}

// 11 points: adam with 2 flags, and sgd with 1 + 2 * 4 below it. Children come
// before their parents.
std::string Tree() {
  return Integer("warmup", 1, 4,
                 "when { parent: 'decay' values { int_value: 1 } "
                 "values { int_value: 2 } }") +
         Integer("decay", 0, 2,
                 "when { parent: 'opt' values { string_value: 'sgd' } }") +
         Param("amsgrad",
               "type: BOOLEAN "
               "when { parent: 'opt' values { string_value: 'adam' } }") +
         Param("opt", "type: CATEGORICAL categorical_values: ['adam', 'sgd']");
}

class ConformanceTest : public testing::TestWithParam<Algorithm> {
 protected:
  static Harness Make(const std::string& params, int64_t seed = 1) {
    return Harness(params, seed, GetParam());
  }

  // A DOUBLE, with the step that a grid needs.
  static std::string Real(const std::string& name, const std::string& fields) {
    return Param(name,
                 "type: DOUBLE " + fields +
                     (GetParam() == Spec::GRID_SEARCH ? " step: 1e-5" : ""));
  }

  // Every type, scale and kind of condition.
  static std::string Mixed() {
    return Tree() +
           Real("lr",
                "min_value: 1e-5 max_value: 10 scale_type: UNIT_LOG_SCALE") +
           Real("momentum",
                "min_value: 0.5 max_value: 0.999 "
                "scale_type: UNIT_REVERSE_LOG_SCALE "
                "when { parent: 'opt' values { string_value: 'sgd' } }") +
           Integer("units", 1, 1000000, "scale_type: UNIT_LOG_SCALE") +
           Param("batch", "type: DISCRETE discrete_values: [64, 128]") +
           Integer("constant", 3, 3);
  }

  // The points of a space that is run until it is used up.
  static std::multiset<std::string> Exhaust(const std::string& params) {
    Harness study = Make(params);
    study.Run(1000, Wavy);
    const std::vector<std::string> points = Spell(study.Points());
    return {points.begin(), points.end()};
  }

  using Points = std::multiset<std::string>;
};

INSTANTIATE_TEST_SUITE_P(Searchers, ConformanceTest,
                         testing::Values(kBayesian, Spec::RANDOM_SEARCH,
                                         Spec::GRID_SEARCH),
                         [](const auto& algorithm) {
                           return algorithm.param == kBayesian
                                      ? "BAYESIAN"
                                      : Spec::Algorithm_Name(algorithm.param);
                         });

TEST_P(ConformanceTest, SuggestsValidNewPointsOfEveryType) {
  Harness study = Make(Mixed());
  EXPECT_EQ(study.Run(60, Wavy), 60);
  EXPECT_EQ(study.Ask(20).size(), 20);
  EXPECT_TRUE(study.Ask(0).empty());
}

TEST_P(ConformanceTest, TwoCategoriesGiveTwoTrials) {
  EXPECT_EQ(
      Exhaust(Param("c", "type: CATEGORICAL categorical_values: ['a', 'b']")),
      (Points{"0", "1"}));
}

TEST_P(ConformanceTest, ABatchLargerThanTheSpaceIsCutShort) {
  Harness study = Make(Integer("n", 1, 3));
  EXPECT_EQ(study.Ask(5).size(), 3);
  EXPECT_TRUE(study.Ask(5).empty());
}

TEST_P(ConformanceTest, StepsGiveExactlyTheirValues) {
  EXPECT_EQ(Exhaust(Integer("n", 1, 10, "step: 3")),
            (Points{"1", "4", "7", "10"}));
  EXPECT_EQ(Exhaust(Integer("n", 2, 10, "step: 5")), (Points{"2", "7"}));
  EXPECT_EQ(Exhaust(Param(
                "x", "type: DOUBLE min_value: 0.1 max_value: 0.4 step: 0.1")),
            (Points{"0.1", "0.2", "0.3", "0.4"}));
}

TEST_P(ConformanceTest, NoParametersOrOnlyConstantsGiveOnePoint) {
  EXPECT_EQ(Exhaust(""), Points{""});
  EXPECT_EQ(Exhaust(Param("x", "type: DOUBLE min_value: 2.5 max_value: 2.5") +
                    Param("c", "type: CATEGORICAL categorical_values: 'a'")),
            Points{"2.5 0"});
}

TEST_P(ConformanceTest, UsesUpAConditionalSpace) {
  EXPECT_EQ(Exhaust(Tree()).size(), 11);
}

TEST_P(ConformanceTest, FindsTheLastValuesThatALogScaleMakesRare) {
  EXPECT_EQ(Exhaust(Integer("n", 1, 300, "scale_type: UNIT_LOG_SCALE")).size(),
            300);
}

TEST_P(ConformanceTest, UsesUpARangeThatHoldsThreeDoubles) {
  if (GetParam() == Spec::GRID_SEARCH) GTEST_SKIP() << "a grid needs a step";
  EXPECT_EQ(
      Exhaust(Real("x", "min_value: 1 max_value: 1.0000000000000004")).size(),
      3);
}

TEST_P(ConformanceTest, RepeatsNoPointWhateverItsOutcome) {
  Harness study = Make(Integer("n", 0, 5));
  study.Add({-0.0}, Outcome::kScored, 1);
  study.Add({1}, Outcome::kPending);
  study.Add({2}, Outcome::kStoppedEarly, 0.5);
  study.Add({3}, Outcome::kFailed);
  study.Add({5}, Outcome::kUninformative);
  EXPECT_EQ(study.Peek(6), std::vector<Point>{{4}});
}

TEST_P(ConformanceTest, APointIsFreeOnceAllItsTrialsAreForgotten) {
  Harness study = Make(Integer("n", 1, 8));
  study.Run(9, Wavy);
  const Point point = study.trials().at(2).point;
  const int64_t twin = study.Add(point, Outcome::kScored, 1);
  study.Forget(2);
  study.searcher().Forget(999);
  EXPECT_TRUE(study.Peek(1).empty());
  study.Forget(twin);
  EXPECT_EQ(study.Peek(2), std::vector<Point>{point});
}

TEST_P(ConformanceTest, DefaultsComeFirstWithTheMiddleForTheRest) {
  Harness study =
      Make(Real("lr",
                "min_value: 1e-5 max_value: 10 scale_type: UNIT_LOG_SCALE "
                "default_value { double_value: 1e-5 }") +
           Integer("n", 1, 9));
  EXPECT_EQ(study.Peek(3).front(), (Point{1e-5, 5}));
  // Results from elsewhere do not push them aside.
  for (int n = 1; n <= 9; ++n) {
    study.Add({1, static_cast<double>(n)}, Outcome::kScored, n);
  }
  EXPECT_EQ(study.Peek(3).front(), (Point{1e-5, 5}));
}

TEST_P(ConformanceTest, ASuggestionCountsOnlyOnceItIsObserved) {
  Harness study = Make(Mixed());
  study.Run(12, Wavy);
  EXPECT_EQ(Spell(study.Peek(4)), Spell(study.Peek(4)));
}

TEST_P(ConformanceTest, ASmallBatchEqualsSingleAsks) {
  Harness batched = Make(Mixed());
  Harness single = Make(Mixed());
  for (int round = 0; round < 4; ++round) {
    const std::vector<int64_t> ids = batched.Ask(7);
    for (int i = 0; i < 7; ++i) single.Ask(1);
    for (const int64_t id : ids) {
      batched.Evaluate(id, Wavy);
      single.Evaluate(id, Wavy);
    }
  }
  EXPECT_EQ(Spell(batched.Points()), Spell(single.Points()));
}

TEST_P(ConformanceTest, TheSeedMattersExceptToAGrid) {
  EXPECT_EQ(Spell(Make(Mixed(), 1).Peek(5)) == Spell(Make(Mixed(), 2).Peek(5)),
            GetParam() == Spec::GRID_SEARCH);
}

// Does one of the things that can befall a trial.
void ApplyEvent(int64_t id, unsigned event, Harness& study) {
  if (!study.trials().contains(id)) return;
  const double score = Wavy(study.trials().at(id).point);
  switch (event) {
    case 0:
      return study.End(id, Outcome::kFailed);
    case 1:
      return study.End(id, Outcome::kStoppedEarly, score - 1);
    case 2:
      return study.End(id, Outcome::kUninformative);
    case 3:
      return study.End(id, Outcome::kPending);
    case 4:
      return study.Forget(id);
    default:
      return study.End(id, Outcome::kScored, score);
  }
}

TEST_P(ConformanceTest, RestartsChangeNoBit) {
  // The larger history is more than the model takes in whole.
  for (const int earlier : {0, 450}) {
    Harness steady = Make(Mixed());
    Harness restarted = Make(Mixed());
    for (const Point& point :
         Harness(Mixed(), 7, Spec::RANDOM_SEARCH).Peek(earlier)) {
      steady.Add(point, Outcome::kScored, Wavy(point));
      restarted.Add(point, Outcome::kScored, Wavy(point));
    }
    std::mt19937 bits(1);
    for (int step = 0; step < 70; ++step) {
      restarted.Restart(restarted.searcher().SaveState());
      const int count = 1 + step % 3;
      const std::vector<int64_t> ids = steady.Ask(count);
      restarted.Ask(count);
      ASSERT_EQ(Spell(steady.Points()), Spell(restarted.Points())) << step;
      // Trials end out of order, and now and then an old one is revised.
      std::vector<int64_t> ending(ids.rbegin(), ids.rend());
      if (step % 16 == 15) ending.push_back(1 + bits() % ids.back());
      for (const int64_t id : ending) {
        const unsigned event = bits() % 20;
        ApplyEvent(id, event, steady);
        ApplyEvent(id, event, restarted);
      }
    }
  }
}

TEST_P(ConformanceTest, AnUnreadableStateStartsAfresh) {
  Harness study = Make(Real("x", "min_value: 0 max_value: 1"));
  study.Run(12, Wavy);
  study.Restart("");
  const std::vector<Point> expected = study.Peek(2);
  for (const char* state : {"\xff\x01", "gp1", "gp1 5 5 5", "gp1 5 5 5 0 0 nan",
                            "gp1 -5 5 5 0 0 -1", "gp1 5 5 5 0 0 900",
                            "gp1 5 5 5 0 0 0 -1", "gp0 5 5 5 0 0 -1"}) {
    study.Restart(state);
    EXPECT_EQ(study.Peek(2), expected) << state;
  }
}

TEST_P(ConformanceTest, NoScoresMakeAskingFail) {
  constexpr double kMax = std::numeric_limits<double>::max();
  const std::vector<Function> functions = {
      [](const Point& x) { return x[0]; },
      [](const Point&) { return 1.0; },
      [](const Point&) { return NAN; },
      [](const Point& x) { return x[0] < 0.4 ? -kMax : kMax; },
      [](const Point& x) { return x[0] * 1e-320; },
      [](const Point& x) { return std::exp(700 * x[0]); },
      [](const Point& x) { return 1 + x[0] * 1e-15; },
  };
  for (const Function& function : functions) {
    EXPECT_EQ(Make(Real("x", "min_value: 0 max_value: 1")).Run(100, function),
              100);
  }
}

TEST_P(ConformanceTest, GoesOnAfterThousandsOfTrials) {
  Harness study = Make(Mixed());
  for (const Point& point :
       Harness(Mixed(), 7, Spec::RANDOM_SEARCH).Peek(5000)) {
    study.Add(
        point,
        study.trials().size() % 5 == 0 ? Outcome::kPending : Outcome::kScored,
        Wavy(point));
  }
  EXPECT_EQ(study.Run(20, Wavy), 20);
}

TEST_P(ConformanceTest, UsesUpExactlyWhatTheConstraintsAllow) {
  const std::string heads = Integer("hidden", 8, 12) + Integer("heads", 3, 5);
  EXPECT_EQ(Exhaust(heads + Constraint("hidden % heads == 0")),
            (Points{"8 4", "9 3", "10 5", "12 3", "12 4"}));
  // Of sgd's nine, the one without a decay and the two with a warm-up of 1.
  EXPECT_EQ(Exhaust(Tree() + Constraint("warmup < 2")).size(), 5);
  EXPECT_EQ(
      Exhaust(Tree() + Constraint("opt == 'adam' or active(warmup)")).size(),
      10);
}

TEST_P(ConformanceTest, FindsEachOfAFewAllowedPointsAmongATrillion) {
  // 60 has three factors in 6 * 3 * 3 ways.
  EXPECT_EQ(Exhaust(Integer("a", 1, 10000) + Integer("b", 1, 10000) +
                    Integer("c", 1, 10000) + Constraint("a * b * c == 60"))
                .size(),
            54);
}

TEST_P(ConformanceTest, GoesOnWhereAThousandthIsAllowed) {
  const std::string unit = "min_value: 0 max_value: 1";
  Harness study = Make(Mixed() + Real("x", unit) + Real("y", unit) +
                       Constraint("(x - 0.8)**2 + (y - 0.1)**2 < 0.00032"));
  EXPECT_EQ(study.Run(12, Wavy), 12);
  EXPECT_EQ(study.Ask(12).size(), 12);
}

TEST_P(ConformanceTest, MeetsAnEqualityOfRealNumbers) {
  const std::string unit = "min_value: 0 max_value: 1";
  Harness study = Make(Real("x", unit) + Real("y", unit) + Real("z", unit) +
                       Constraint("x + y + z == 1"));
  EXPECT_EQ(study.Run(15, Wavy), 15);
}

TEST_P(ConformanceTest, AnAllowedPointThatKeepsTheDefaultsComesFirst) {
  Harness study =
      Make(Integer("hidden", 1, 100, "default_value { int_value: 35 }") +
           Integer("heads", 6, 12) + Constraint("hidden % heads == 0"));
  EXPECT_EQ(study.Peek(1).front(), (Point{35, 7}));
}

TEST_P(ConformanceTest, TrialsFromBeforeAnEditUseUpNoOtherPoint) {
  const auto categories = [](const std::string& listed) {
    return Param("c", "type: CATEGORICAL categorical_values: " + listed);
  };
  Harness study = Make(Integer("n", 1, 12) + categories("['a', 'b']"));
  ASSERT_EQ(study.Run(20, Wavy), 20);
  ASSERT_EQ(study.Ask(9).size(), 4);
  // Only 4, 7 and 10 with 'a' are left of the earlier points.
  study.Edit(Integer("n", 4, 13, "step: 3") + categories("['z', 'a']"));
  EXPECT_EQ(study.Run(100, Wavy), 5);
}

TEST_P(ConformanceTest, TrialsThatLackANewParameterUseUpNoPoint) {
  Harness study = Make(Integer("n", 1, 6));
  study.Run(6, Wavy);
  study.Edit(Integer("n", 1, 6) + Integer("m", 1, 3) +
             Param("on", "type: BOOLEAN"));
  EXPECT_EQ(study.Run(100, Wavy), 36);
}

// All that a study can ask for at once.
TEST_P(ConformanceTest, RestartsChangeNoBitWithEveryFeature) {
  const std::string goals = Objectives(2) + Limit("ms", "max_value: 1") +
                            Constraint("units % 3 == 1") + "time_aware: true ";
  const std::string extra = Real("x", "min_value: 0.4 max_value: 0.5");
  const Measure measure = [](Observation& trial) {
    const double wave = Wavy(trial.point);
    trial.score = wave;
    trial.other_scores = {std::cos(wave)};
    trial.limited_values = {trial.trial_id % 9 == 0 ? NAN : std::sin(5 * wave)};
    trial.seconds = std::exp(wave);
    if (trial.trial_id % 7 == 0) trial.outcome = Outcome::kFailed;
    if (trial.trial_id % 5 == 0) trial.outcome = Outcome::kStoppedEarly;
  };
  const std::string edited = Mixed() + goals + extra;
  Harness past(edited, 5, Spec::RANDOM_SEARCH);
  past.Run(30, measure);
  Harness steady =
      Make(Mixed() + goals + Real("x", "min_value: 0 max_value: 1"));
  Harness restarted =
      Make(Mixed() + goals + Real("x", "min_value: 0 max_value: 1"));
  for (Harness* study : {&steady, &restarted}) {
    study->Run(8, measure);
    study->Edit(edited);
    study->SetPast({past.AsPast()});
  }
  for (int step = 0; step < 12; ++step) {
    restarted.Restart(restarted.searcher().SaveState());
    for (Harness* study : {&steady, &restarted}) {
      study->set_remaining_seconds(100 - 8 * step);
      const int64_t last = study->Ask(2).back();
      study->Evaluate(last, measure);
      if (step > 0) study->Evaluate(last - 3, measure);
      if (step == 9) study->Forget(3);
    }
    ASSERT_EQ(Spell(steady.Points()), Spell(restarted.Points())) << step;
  }
}

TEST_P(ConformanceTest, NoMetricsMakeAskingFail) {
  constexpr double kMax = std::numeric_limits<double>::max();
  const std::vector<std::function<double(double)>> metrics = {
      [](double) { return 1.0; },
      [](double) { return NAN; },
      [](double x) { return x < 0.5 ? 0 : INFINITY; },
      [](double x) { return x < 0.4 ? -kMax : kMax; },
      [](double x) { return x * 1e-320; },
      [](double x) { return std::exp(700 * x); },
  };
  for (const auto& metric : metrics) {
    Harness study =
        Make(Real("x", "min_value: 0 max_value: 1") + Objectives(2) +
             Limit("ms", "min_value: 0 max_value: 0") + "time_aware: true");
    const Measure measure = [&](Observation& trial) {
      const double value = metric(trial.point[0]);
      trial.score = trial.point[0];
      trial.other_scores = trial.limited_values = {value};
      trial.seconds = value;
    };
    EXPECT_EQ(study.Run(10, measure), 10);
    study.SetPast({study.AsPast(), {}});
    study.set_remaining_seconds(-1);
    EXPECT_EQ(study.Run(6, measure), 6);
  }
}

TEST(GridSearcherTest, SkipsWhatIsNotAllowedInOrder) {
  Harness study(Integer("a", 1, 1000000) + Integer("idle", 1, 2) +
                    Integer("b", 1, 1000000) + Constraint("a + b >= 1999999"),
                1, Spec::GRID_SEARCH);
  EXPECT_EQ(study.Peek(9), (std::vector<Point>{{999999, 1, 1e6},
                                               {999999, 2, 1e6},
                                               {1e6, 1, 999999},
                                               {1e6, 1, 1e6},
                                               {1e6, 2, 999999},
                                               {1e6, 2, 1e6}}));
}

TEST(RandomSearcherTest, IsUniformOverWhatIsAllowed) {
  // A triangle of a two-hundredth, and four pairs in a hundred million.
  Harness study(UnitCube(2) + Integer("a", 1, 10000) + Integer("b", 1, 10000) +
                    Constraint("x0 + x1 < 0.1") + Constraint("a * b == 9991"),
                1, Spec::RANDOM_SEARCH);
  int in_the_corner = 0;
  std::map<double, int> counts;
  for (const Point& point : study.Peek(1600)) {
    in_the_corner += point[0] + point[1] < 0.05 ? 1 : 0;
    ++counts[point[2]];
  }
  // 70 is four standard deviations.
  EXPECT_NEAR(in_the_corner, 400, 70);
  for (const double a : {1, 97, 103, 9991}) EXPECT_NEAR(counts[a], 400, 70);
}

TEST(GridSearcherTest, TheLastParameterTurnsFastest) {
  Harness study(Integer("a", 1, 2) + Integer("b", 1, 3), 1, Spec::GRID_SEARCH);
  EXPECT_EQ(
      study.Peek(9),
      (std::vector<Point>{{1, 1}, {1, 2}, {1, 3}, {2, 1}, {2, 2}, {2, 3}}));
}

TEST(RandomSearcherTest, IsUniformOnEachScaleAndIndependent) {
  Harness study(UnitCube(1) + Param("lr",
                                    "type: DOUBLE min_value: 1e-4 max_value: 1 "
                                    "scale_type: UNIT_LOG_SCALE"),
                1, Spec::RANDOM_SEARCH);
  int cells[4][4] = {};
  for (const Point& point : study.Peek(8000)) {
    ++cells[static_cast<int>(4 * point[0])]
           [static_cast<int>(-std::log10(point[1]))];
  }
  // 90 is four standard deviations.
  for (const auto& row : cells) {
    for (const int count : row) EXPECT_NEAR(count, 500, 90);
  }
}

}  // namespace
}  // namespace kriger::search
