#include "insight/failures.h"

#include "insight/studies.h"

namespace kriger::insight {
namespace {

const std::string kMixed =
    Param("lr",
          "type: DOUBLE min_value: 1e-4 max_value: 1 scale_type: "
          "UNIT_LOG_SCALE") +
    Param("batch", "type: DISCRETE discrete_values: [16, 32, 64, 128]") +
    Param("layers", "type: INTEGER min_value: 1 max_value: 8") +
    Param("opt",
          "type: CATEGORICAL categorical_values: ['adam', 'sgd', 'lion']");

std::vector<std::string> FailureFindings(
    int trials, const std::function<bool(const Point&)>& fails) {
  Evidence evidence = RandomTrials(
      kMixed, trials, [&](const Point& x) { return fails(x) ? NAN : 1; });
  for (Result& result : evidence.results) {
    result.reason =
        result.trial_id % 4 == 0
            ? "timed out"
            : absl::StrCat("NaN at step ", result.trial_id, ":\ndetails");
  }
  const auto found = Explain(evidence);
  return {found.findings().begin(), found.findings().end()};
}

TEST(Failures, AreFoundPastAThreshold) {
  EXPECT_THAT(
      FailureFindings(60, [](const Point& x) { return x[0] > 0.1; }),
      ElementsAre(testing::MatchesRegex(
          R"(Trials fail where lr >= 0\.[01][0-9]*: [0-9]+ of [0-9]+ there, )"
          R"(0 of [0-9]+ elsewhere \(NaN at step [0-9]+\)\.)")));
  EXPECT_THAT(FailureFindings(60, [](const Point& x) { return x[2] < 3; }),
              ElementsAre(HasSubstr("where layers <= 2:")));
}

TEST(Failures, AreFoundWhereTwoConditionsMeet) {
  EXPECT_THAT(FailureFindings(
                  80, [](const Point& x) { return x[1] >= 64 && x[2] >= 6; }),
              ElementsAre(HasSubstr("where batch >= 64 and layers >= 6:")));
}

TEST(Failures, AreFoundInSeparateRegions) {
  EXPECT_THAT(FailureFindings(
                  100, [](const Point& x) { return x[3] == 2 || x[2] == 8; }),
              ElementsAre(HasSubstr("where opt is lion:"),
                          HasSubstr("where layers >= 8:")));
}

TEST(Failures, AtRandomRarelyMakeARegion) {
  int alarms = 0;
  for (int seed = 1; seed <= 500; ++seed) {
    search::Random luck(1000 + seed);
    const Evidence evidence = RandomTrials(
        kMixed, 20 + seed % 100,
        [&](const Point&) { return luck.Uniform() < 0.3 ? NAN : 1; }, seed);
    alarms +=
        FindFailureRegions(SearchSpace(evidence.spec), evidence.results).empty()
            ? 0
            : 1;
  }
  EXPECT_LE(alarms, 15);
}

}  // namespace
}  // namespace kriger::insight
