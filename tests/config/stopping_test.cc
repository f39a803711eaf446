// The keys earlyStopping and studyStoppingConfig.

#include <string>
#include <utility>
#include <vector>

#include "loading.h"

namespace kriger::test {
namespace {

const char kObjective[] = "hyperparameterMetricTag: loss\n";

TEST(Stopping, ARuleTurnsItOnAndGetsItsDefaults) {
  const v1::HyperparameterSpec space =
      ConfigOf(kObjective + std::string("earlyStopping: {rule: asha, "
                                        "minDuration: 90}"))
          .hyperparameters();
  EXPECT_TRUE(space.enable_trial_early_stopping());
  ExpectProto(space.early_stopping(),
              "rule: ASHA min_duration { seconds: 90 } reduction_factor: 3");
}

TEST(Stopping, TheSwitchOverridesTheRule) {
  const std::string text =
      kObjective +
      std::string("enableTrialEarlyStopping: false\nearlyStopping: {}");
  EXPECT_FALSE(ConfigOf(text).hyperparameters().enable_trial_early_stopping());
  EXPECT_TRUE(Has(WarningsOf(text), "earlyStopping has no effect"));
}

TEST(Stopping, ErrorsNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"earlyStopping: {rule: hyperband}", "FORECAST, MEDIAN, ASHA, PATIENCE"},
      {"earlyStopping: {minSteps: -1}", "minSteps cannot be -1"},
      {"earlyStopping: {minSeconds: 5}", "did you mean minDuration?"},
      {"earlyStopping: {reductionFactor: 2}", "is for the rule ASHA"},
      {"earlyStopping: {rule: ASHA, reductionFactor: 1}", "make it 2 or more"},
      {"earlyStopping: {patience: 0}", "patience cannot be 0"},
      {"earlyStopping: {minDelta: 1}", "without patience"},
      {"earlyStopping: {patience: 1, minDelta: -1}", "minDelta cannot be -1"},
      {"studyStoppingConfig: {maxDuration: 0}", "would end the study at once"},
      {"studyStoppingConfig: {maxNumTrialsNoProgress: 0}", "make it 1 or more"},
      {"studyStoppingConfig: {targetValue: .nan}", "targetValue"}};
  for (const auto& [text, error] : cases) {
    EXPECT_TRUE(Has(ErrorsOf(kObjective + text), error));
  }
  EXPECT_TRUE(Has(ErrorsOf("studyStoppingConfig: {targetValue: 0}"),
                  "targetValue needs an objective"));
}

}  // namespace
}  // namespace kriger::test
