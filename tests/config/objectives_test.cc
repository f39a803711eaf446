// Several objectives, limits, constraints, warm starts, and edits of a config.

#include "config/edit.h"
#include "loading.h"
#include "study/revision.h"

namespace kriger::test {
namespace {

constexpr char kSpace[] = R"(maxTrials: 5
params:
- {parameterName: a, type: INTEGER, minValue: 1, maxValue: 100}
- {parameterName: net.b, type: DOUBLE, minValue: 0, maxValue: 1}
)";

std::string SpaceWith(const std::string& keys) { return kSpace + keys; }

TEST(Objectives, TheFirstIsAlsoTheTagAndALoneOneOnlyThat) {
  const v1::StudyConfig two = ConfigOf(
      SpaceWith("metrics: [{metricId: ms, goal: min}, {metricId: acc}]"));
  ExpectRoundTrip(two);
  EXPECT_EQ(two.hyperparameters().hyperparameter_metric_tag(), "ms");
  EXPECT_EQ(two.hyperparameters().goal(), v1::HyperparameterSpec::MINIMIZE);
  ExpectProto(two.hyperparameters().metrics(1),
              "metric_id: 'acc' goal: MAXIMIZE");
  EXPECT_EQ(
      ConfigOf(SpaceWith("metrics: [{metricId: ms, goal: min}]")).DebugString(),
      ConfigOf(SpaceWith("hyperparameterMetricTag: ms\ngoal: min"))
          .DebugString());
}

TEST(Objectives, OfVertexBecomeObjectivesAndLimits) {
  const v1::HyperparameterSpec spec = ConfigOf(R"(studySpec:
  metrics:
  - {metricId: ms, goal: MINIMIZE, safetyConfig: {safetyThreshold: 20}}
  - {metricId: acc, goal: MAXIMIZE}
  - {metricId: size, goal: MINIMIZE}
)")
                                          .hyperparameters();
  ASSERT_EQ(spec.metrics_size(), 2);
  ExpectProto(spec.metrics(1), "metric_id: 'size' goal: MINIMIZE");
  ASSERT_EQ(spec.metric_constraints_size(), 1);
  ExpectProto(spec.metric_constraints(0), "metric_id: 'ms' max_value: 20");
}

TEST(Objectives, Errors) {
  const std::string two = "metrics: [{metricId: p}, {metricId: q}]\n";
  ExpectErrors({
      {SpaceWith("metrics: [{goal: min}]"), "names no metric; add metricId"},
      {SpaceWith(two + "hyperparameterMetricTag: r"),
       "make it an item of metrics"},
      {SpaceWith(two + "goal: MINIMIZE"),
       "each item of metrics has its own goal"},
      {SpaceWith(two + "studyStoppingConfig: {targetValue: 1}"),
       "needs a single objective"},
      {SpaceWith("metricConstraints: [{metricId: ms}]"), "sets no limit"},
      {SpaceWith(
           "metricConstraints: [{metricId: ms, minValue: 2, maxValue: 1}]"),
       "swap them"},
      {SpaceWith("warmStart: [s, s]"), "has 's' twice"},
      {"parameterConstraints: [a > 1]", "has no params to constrain"},
      {SpaceWith("parameterConstraints:\n- a > 1\n- aa > 1"),
       "7:3: error: in the constraint `aa > 1`, 'aa' is not a tuned parameter"},
      {SpaceWith("parameterConstraints: [a > 1, a > 100]"),
       "no values within the parameters' ranges meet `a > 100`; loosen it"},
      {SpaceWith(
           "parameterConstraints: [a % 8 == 0, net.b < 0.5, a > 3, a % 2 == "
           "1]"),
       "ranges meet `a % 8 == 0` and `a % 2 == 1` together"},
      {SpaceWith("parameterConstraints: [a * net.b > 101]"),
       "a long search has found no values that meet `a * net.b > 101`"},
  });
}

TEST(WarmStart, NamesStudiesAndFiles) {
  const v1::StudyConfig config = ConfigOf(SpaceWith(
      "warmStart: [old, past.CSV, ../t]\nresumePreviousJobId: job_1"));
  ExpectRoundTrip(config);
  EXPECT_EQ(Strings(config.hyperparameters().warm_start()),
            (List{"old", "/project/past.CSV", "/t", "job_1"}));
}

List ChangesBy(const List& settings, const std::string& file = "") {
  const v1::StudyConfig present =
      ConfigOf(SpaceWith("job: {command: [train], resources: {gpus: 1}}"));
  std::optional<config::Source> source;
  if (!file.empty()) source = {file, "c.yaml", "/project"};
  return DescribeChanges(
      present,
      Unwrap(config::LoadEdit(present, source,
                              {.settings = settings, .current_folder = "/"}))
          .config);
}

TEST(Edit, SetsAddsAndRemovesParametersByName) {
  EXPECT_EQ(ChangesBy({"params.net.b.maxValue=2.5", "maxTrials=9"}),
            (List{"maxTrials: 5 -> 9", "params.net.b.maxValue: 1 -> 2.5"}));
  EXPECT_EQ(
      ChangesBy({"params.net.c={type: BOOLEAN}", "hyperparameters.params.a="}),
      (List{"params.net.c: added", "params.a: removed"}));
  EXPECT_EQ(ChangesBy({"job.timeout=90m", "labels.team=x"}),
            (List{"labels: {} -> {team: x}", "job.timeout: unset -> 1h30m"}));
}

TEST(Edit, AFileKeepsWhatOnlyTheCommandLineGave) {
  EXPECT_EQ(ChangesBy({}, SpaceWith("maxParallelTrials: 2")),
            (List{"maxParallelTrials: 1 -> 2"}));
  EXPECT_EQ(ChangesBy({}, SpaceWith("job: {command: [train, -v]}")),
            (List{"job.command: [train] -> [train, -v]"}));
}

}  // namespace
}  // namespace kriger::test
