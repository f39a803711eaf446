#include "insight/studies.h"
#include "study/values.h"

namespace kriger::insight {
namespace {

const std::string kThree = Param("a") + Param("b") + Param("c");

double Valley(const Point& x) {
  return 4 * Square(x[0] - 0.4) + Square(x[1] - 0.6);
}

TEST(Importance, MatchesTheIndicesOfASumAndOfAProduct) {
  // The variances are 4/12, 1/12 and 0.
  const auto sum = Explain(
      RandomTrials(kThree, 40, [](const Point& x) { return 2 * x[0] + x[1]; }));
  EXPECT_EQ(sum.parameters(0).parameter(), "a");
  EXPECT_NEAR(FindingOf(sum, "a").importance(), 0.8, 0.05);
  EXPECT_NEAR(FindingOf(sum, "a").main_effect(), 0.8, 0.07);
  EXPECT_NEAR(FindingOf(sum, "b").importance(), 0.2, 0.03);
  EXPECT_LT(FindingOf(sum, "c").importance_high(), 0.01);
  EXPECT_THAT(sum.findings(), Contains("loss hardly depends on c."));

  const auto product = Explain(RandomTrials(
      kThree, 60, [](const Point& x) { return (x[0] - 0.5) * (x[1] - 0.5); }));
  for (const char* name : {"a", "b"}) {
    EXPECT_GT(FindingOf(product, name).importance(), 0.9);
    EXPECT_LT(FindingOf(product, name).main_effect(), 0.1);
  }
}

TEST(Importance, IsOfTheMetricItselfThoughTheModelTakesLogarithms) {
  // The total index of b is 0.171 in exp(3 a + b), and 0.1 in its logarithm.
  const auto found = Explain(RandomTrials(
      kThree, 60, [](const Point& x) { return std::exp(3 * x[0] + x[1]); }));
  EXPECT_NEAR(FindingOf(found, "b").importance(), 0.171, 0.04);
}

TEST(Importance, IsNotMisledByTrialsThatCrowdAroundTheBest) {
  std::string space = kThree;
  for (int i = 0; i < 9; ++i) space += Param(absl::StrCat("idle", i));
  Evidence evidence = RandomTrials(space, 100, Valley);
  // As in a search, they close in, while the idle parameters go on varying.
  for (int i = 25; i < 100; ++i) {
    Point& x = evidence.results[i].point;
    const double reach = std::pow(0.9, i - 15);
    x[0] = 0.4 + reach * (x[0] - 0.5);
    x[1] = 0.6 + reach * (x[1] - 0.5);
    evidence.results[i].value = Valley(x);
  }
  // The variances of the two terms are 0.1422 and 0.0089.
  const auto found = Explain(evidence);
  EXPECT_NEAR(FindingOf(found, "a").importance(), 0.941, 0.05);
  EXPECT_EQ(found.parameters(1).parameter(), "b");
  EXPECT_LT(found.parameters(1).importance_low(), 0.059);
  EXPECT_GT(found.parameters(1).importance_high(), 0.059);
  EXPECT_LT(found.parameters(2).importance(), 0.01);
}

TEST(Importance, CountsAConditionalParameterWhereItIsActive) {
  const std::string space =
      Param("opt", "type: CATEGORICAL categorical_values: ['adam', 'sgd']") +
      Param("momentum",
            "type: DOUBLE min_value: 0 max_value: 1 "
            "when { parent: 'opt' values { string_value: 'sgd' } }") +
      Param("fixed", "type: INTEGER min_value: 3 max_value: 3") + Param("idle");
  const auto found = Explain(RandomTrials(space, 60, [](const Point& x) {
    return x[0] == 0 ? 0 : 0.5 + 4 * Square(x[1] - 0.7);
  }));
  ASSERT_EQ(found.parameters_size(), 3);
  EXPECT_EQ(found.parameters(0).parameter(), "opt");
  // Half of its variance of 0.303, in a whole of 0.398.
  EXPECT_NEAR(FindingOf(found, "momentum").importance(), 0.38, 0.06);
  ASSERT_EQ(FindingOf(found, "opt").good().values_size(), 1);
  EXPECT_EQ(ValueText(FindingOf(found, "opt").good().values(0)), "adam");
  // It has a good range of its own, although the best trial lacks it.
  const v1::ValueSet good = FindingOf(found, "momentum").good();
  EXPECT_THAT(good.min_value(),
              testing::AllOf(testing::Gt(0.5), testing::Lt(0.7)));
  EXPECT_THAT(good.max_value(),
              testing::AllOf(testing::Gt(0.7), testing::Lt(0.9)));
}

TEST(Ranges, SurroundTheOptimumWhicheverWayIsBetter) {
  for (const double sign : {1, -1}) {
    const auto found =
        Explain(RandomTrials(kThree + (sign < 0 ? "goal: MAXIMIZE" : ""), 60,
                             [&](const Point& x) { return sign * Valley(x); }));
    const v1::ValueSet a = FindingOf(found, "a").good();
    const v1::ValueSet b = FindingOf(found, "b").good();
    EXPECT_NEAR(a.min_value(), 0.345, 0.03);
    EXPECT_NEAR(a.max_value(), 0.455, 0.03);
    EXPECT_GT(b.max_value() - b.min_value(), a.max_value() - a.min_value());
    EXPECT_EQ(FindingOf(found, "c").good().min_value(), 0);
    EXPECT_EQ(FindingOf(found, "c").good().max_value(), 1);
    EXPECT_THAT(found.findings(), Not(Contains(HasSubstr("bound"))));
  }
}

TEST(Ranges, KeepToFeasibleTrials) {
  Evidence evidence =
      RandomTrials(kThree, 80, [](const Point& x) { return x[0]; });
  for (Result& result : evidence.results)
    result.is_feasible = result.point[0] > 0.5;
  const auto found = Explain(evidence);
  EXPECT_GE(FindingOf(found, "a").good().min_value(), 0.495);
  EXPECT_LT(FindingOf(found, "a").good().max_value(), 0.65);
  EXPECT_EQ(FindingOf(found, "a").pressed_bound(), Finding::BOUND_UNSPECIFIED);

  for (Result& result : evidence.results) result.is_feasible = false;
  const auto none = Explain(evidence);
  EXPECT_FALSE(FindingOf(none, "a").has_good());
  EXPECT_THAT(none.caveats(), Contains(HasSubstr("No feasible trial")));
}

TEST(Ranges, KeepToWhatTheConstraintsAllow) {
  const auto found = Explain(
      RandomTrials(kThree + "parameter_constraints: 'c < 0.5'", 60, Valley));
  EXPECT_NEAR(FindingOf(found, "c").good().max_value(), 0.5, 0.03);
}

TEST(Bounds, ComeWithTheCommandThatWidensThem) {
  const std::string space =
      Param("lr",
            "type: DOUBLE min_value: 1e-4 max_value: 0.1 scale_type: "
            "UNIT_LOG_SCALE") +
      Param("batch", "type: DISCRETE discrete_values: [16, 32, 64]") +
      Param("dropout");
  const auto found = Explain(RandomTrials(space, 150, [](const Point& x) {
    return -std::log10(x[0]) + x[1] / 20 + 3 * x[2];
  }));
  EXPECT_EQ(FindingOf(found, "lr").pressed_bound(), Finding::UPPER);
  EXPECT_EQ(FindingOf(found, "lr").wider_bound(), 1);
  EXPECT_THAT(found.findings(),
              Contains(testing::EndsWith(
                  "kriger update s --set params.lr.maxValue=1")));
  EXPECT_THAT(found.findings(),
              Contains(testing::EndsWith(
                  "--set 'params.batch.discreteValues=[8, 16, 32, 64]'")));
  EXPECT_EQ(FindingOf(found, "dropout").pressed_bound(), Finding::LOWER);
  EXPECT_EQ(FindingOf(found, "dropout").widening(), "");
}

TEST(Bounds, AreNotPressedFromBehindALimit) {
  const auto slope = [](const Point& x) { return x[0]; };
  const auto bound_of = [](const Evidence& evidence) {
    return FindingOf(Explain(evidence), "a").pressed_bound();
  };
  Evidence evidence = RandomTrials(kThree, 60, slope);
  EXPECT_EQ(bound_of(evidence), Finding::LOWER);
  EXPECT_EQ(FindingOf(Explain(evidence), "a").good().min_value(), 0);
  for (Result& result : evidence.results) {
    result.is_feasible = result.point[0] > 0.1;
  }
  EXPECT_EQ(bound_of(evidence), Finding::BOUND_UNSPECIFIED);
  EXPECT_EQ(bound_of(RandomTrials(kThree + "parameter_constraints: 'a > 0.1'",
                                  60, slope)),
            Finding::BOUND_UNSPECIFIED);
}

TEST(Explanation, OfAMetricThatIsNoObjectiveCallsNothingGood) {
  Evidence evidence =
      RandomTrials(kThree, 30, [](const Point& x) { return x[1]; });
  evidence.metric = "seconds";
  const auto found = Explain(evidence);
  EXPECT_EQ(found.parameters(0).parameter(), "b");
  EXPECT_FALSE(found.parameters(0).has_good());
  EXPECT_EQ(found.parameters(0).pressed_bound(), Finding::BOUND_UNSPECIFIED);
  EXPECT_FALSE(found.has_outlook());
}

TEST(Explanation, KeepsQuietWithoutEvidence) {
  const auto expect_quiet = [](Evidence evidence, const char* cause) {
    const auto found = Explain(std::move(evidence));
    EXPECT_THAT(found.parameters(), IsEmpty());
    EXPECT_THAT(found.findings(), IsEmpty());
    EXPECT_THAT(found.caveats(), ElementsAre(HasSubstr(cause)));
    EXPECT_EQ(found.outlook().verdict(), v1::Outlook::UNCLEAR);
  };
  for (int count = 0; count < 10; ++count) {
    expect_quiet(RandomTrials(kThree, count, Valley), "it takes 10 trials");
  }
  expect_quiet(RandomTrials(kThree, 30, [](const Point&) { return 7; }),
               "same value");
  expect_quiet(RandomTrials(kThree, 30, [](const Point&) { return NAN; }),
               "there are 0");
  expect_quiet(
      RandomTrials(Param("k", "type: INTEGER min_value: 3 max_value: 3"), 12,
                   [](const Point&) { return 1; }),
      "no parameter is tuned");
}

TEST(Explanation, SurvivesExtremeValues) {
  const auto expected = Explain(RandomTrials(kThree, 40, Valley));
  for (const double scale : {1e-300, 1e300}) {
    const auto found = Explain(RandomTrials(
        kThree, 40, [&](const Point& x) { return scale * Valley(x); }));
    EXPECT_NEAR(FindingOf(found, "a").importance(),
                FindingOf(expected, "a").importance(), 0.01);
  }
  // One result differs from all the others, in a study too large to be fitted
  // whole.
  for (const double odd : {-1, 1}) {
    Evidence evidence =
        RandomTrials(kThree, 450, [](const Point&) { return 0; });
    evidence.results[333].value = odd;
    EXPECT_THAT(Explain(evidence).findings(), IsEmpty());
  }
}

TEST(Explanation, TakesDivergedValuesForFailures) {
  const auto found = Explain(RandomTrials(kThree, 60, [](const Point& x) {
    return x[2] > 0.8 ? 1e12 : Valley(x);
  }));
  EXPECT_EQ(found.parameters(0).parameter(), "a");
  ASSERT_EQ(found.failures_size(), 1);
  EXPECT_EQ(found.failures(0).reason(), "loss diverged");
  EXPECT_NEAR(found.failures(0).conditions(0).min_value(), 0.8, 0.05);
  EXPECT_LT(FindingOf(found, "c").good().max_value(), 0.81);
}

TEST(Explanation, RanksAHugeStudy) {
  std::string space;
  for (int i = 0; i < 100; ++i) space += Param(absl::StrCat("x", i));
  const auto found = Explain(RandomTrials(space, 10000, [](const Point& x) {
    return x[50] > 0.9 ? NAN : 2 * x[17] + x[80];
  }));
  EXPECT_GT(found.trial_count(), 8900);
  ASSERT_EQ(found.parameters_size(), 100);
  EXPECT_EQ(found.parameters(0).parameter(), "x17");
  EXPECT_EQ(found.parameters(1).parameter(), "x80");
  ASSERT_EQ(found.failures_size(), 1);
  EXPECT_EQ(found.failures(0).conditions(0).parameter(), "x50");
}

TEST(Outlook, SeesNoHopeInASpaceThatIsUsedUp) {
  Evidence evidence = RandomTrials(kThree, 5, Valley);
  evidence.is_space_used_up = true;
  evidence.results[1].value = -1;
  const v1::Outlook outlook = Explain(evidence).outlook();
  EXPECT_EQ(outlook.verdict(), v1::Outlook::UNLIKELY_TO_HELP);
  EXPECT_EQ(outlook.trials_since_best(), 3);
}

TEST(Noise, IsSettledByReruns) {
  for (const double scatter : {0.0, 0.1}) {
    Evidence evidence = RandomTrials(kThree, 20, Valley);
    const Result best = Analyze(evidence).Leader();
    for (int run = 0; run < 6; ++run) {
      Result& rerun = evidence.results.emplace_back(best);
      rerun.trial_id = 21 + run;
      rerun.is_rerun = true;
      rerun.value += scatter * (run % 3 - 0.5 * run + 0.2);
    }
    Analysis analysis = Analyze(evidence);
    EXPECT_EQ(analysis.Leader().trial_id, best.trial_id);
    EXPECT_EQ(analysis.Explain().trial_count(), 20);
    EXPECT_EQ(analysis.Explain().has_noise(), scatter > 0);
    EXPECT_NEAR(analysis.Explain().noise(), 0.9 * scatter, 0.05);
  }
}

}  // namespace
}  // namespace kriger::insight
