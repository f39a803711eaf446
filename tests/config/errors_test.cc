// A bad file gets its place, the cause and the mend, once.

#include "absl/strings/str_cat.h"
#include "loading.h"

namespace kriger::test {
namespace {

TEST(Errors, ComeAllAtOnceInFileOrder) {
  EXPECT_EQ(
      ErrorsOf(R"(job:
  command: [train]
  retries: -1
hyperparameters:
  maxTrails: 10
  params:
  - parameterName: lr
    type: DOUBLE
    minValue: 0
    maxValue: 1
    scaleType: UNIT_LOG_SCALE
  goal: MINIMISED
)"),
      "c.yaml:3:12: error: retries cannot be -1; make it 0 or more\n"
      "c.yaml:5:3: error: unknown key 'maxTrails'; did you mean maxTrials?\n"
      "c.yaml:9:15: error: parameter 'lr': UNIT_LOG_SCALE needs values above "
      "0, but minValue is 0; raise it to a number such as 1e-6, or use "
      "UNIT_LINEAR_SCALE\n"
      "c.yaml:12:9: error: goal: 'MINIMISED' is unknown; did you mean "
      "MINIMIZE?");
}

TEST(Errors, OfSyntax) {
  ExpectErrors({
      {"", "1:1: error: the config is empty"},
      {"- a", "the config is a list"},
      {"name: 'a\nseed: 1\n", "1:7: error: this quote is never closed"},
      {"job:\n\tcommand: a", "2:1: error: YAML does not allow a tab"},
      {"name: é😀\r\njob:\r\n\tcommand: a",
       "3:1: error: YAML does not allow a tab"},
      {"job: {command: [a, --lr={lr}]}", "put the item in quotes"},
      {"job: {command: [a, {lr}]}",
       "1:20: error: command: YAML reads this as a map"},
      {"job:\n  args: [a\nname: b", "the list that opens on line 2"},
      {"params:\n- parameterName: a\n    type: DOUBLE",
       "3:9: error: a key cannot start here"},
      {"name: a\nseed\ngoal: b", "2:1: error: this is not followed by a colon"},
      {WithJob(R"(metricPatterns: {a: "\d"})"),
       "this backslash starts no escape"},
      {"```yaml\nname: a\n```", "1:1: error: this is a Markdown code fence"},
      {"name:\u00A0a\nseed: 1",
       "1:6: error: YAML does not take a no-break space"},
      {"name: a\n---\nname: b", "3:1: error: a second document"},
      {"name: a\nseed: \x01", "2:7: error: the character U+0001"},
      {"name: é\nseed: \xFF", "2:7: error: this is not valid UTF-8"},
      {R"({"name": "\ud83d"})", "this escape is not a character"},
      {"name: !env NAME", "the tag '!env' has no meaning"},
      {"name: *none", "the alias '*none'"},
      {"x-a: &a [*a]", "the alias '*a'"},
      {"job: {<<: 3}", "<< cannot merge '3'"},
  });
}

TEST(Errors, OfSize) {
  std::string laughs = "x-0: &n0 [a, a]\n";
  for (int i = 1; i < 40; ++i) {
    absl::StrAppend(&laughs, "x-", i, ": &n", i, " [*n", i - 1, ", *n", i - 1,
                    "]\n");
  }
  std::string echoes = "x-a: &a " + std::string(500'000, 'a') + "\nx-b: [";
  for (int i = 0; i < 100; ++i) echoes += "*a, ";
  ExpectErrors({
      {laughs, "more than 200000 values"},
      {echoes + "]", "8 MiB of text"},
      {std::string(100'000, '['), "nested more than 64 levels"},
      {std::string((1 << 20) + 1, '#'), "larger than 1 MiB"},
  });
  std::string flood;
  for (int i = 0; i < 5000; ++i) absl::StrAppend(&flood, "key", i, ": 1\n");
  EXPECT_TRUE(ErrorsOf(flood).ends_with(
      "c.yaml:101:1: error: more follow from here on; mend those above first"));
}

TEST(Errors, OfKeys) {
  ExpectErrors({
      {"seed: 1\nname: a\nseed: 2",
       "3:1: error: the key 'seed' on line 3 repeats the one on line 1"},
      {"hyperparameters:\n  maxTrials: 1\n  max_trials: 2",
       "'max_trials' on line 3 repeats 'maxTrials' on line 2"},
      {WithJob("env: {A: 1, A: 2}"), "the key 'A'"},
      {"name: a\njobId: b", "jobId means the same as name on line 1"},
      {"hyperparameters: {}\nmaxTrials: 3",
       "maxTrials does not belong here; it goes under hyperparameters"},
      {WithJob("gpus: 1"), "it goes under job.resources"},
      {"hyperparameters: {minValue: 1}",
       "it goes in an item of hyperparameters.params"},
      {"hyperparameters: {job: {}}", "it goes at the top level"},
      {"maxTrails: 3", "did you mean maxTrials?"},
      {"trainingInput: {scaleTeir: BASIC}", "did you mean scaleTier?"},
      {"hyperparamters: &a {}", "did you mean hyperparameters?"},
      {"scheduling: {maxRuningTime: 1s}", "did you mean maxRunningTime?"},
      {WithParameter("type: DOUBLE, min: 0, maxValue: 1"),
       "did you mean minValue?"},
      {"params: [{name: a, type: BOOLEAN}]", "did you mean parameterName?"},
      {"job: {shellCommand: a}", "did you mean command?"},
      {WithJob("resources: {memoryBytes: 1}"), "did you mean memory?"},
      {WithJob("resources: {zzz: 1}"), "the keys here are cpus, memory, gpus"},
      {"job: python train.py", "job must be a map"},
      {"trainingInput: [a]", "trainingInput must be a map"},
      {"params: [lr]", "an item of params must be a map"},
  });
}

TEST(Errors, OfValues) {
  ExpectErrors({
      {"maxTrials: 2.5", "1:12: error: maxTrials: '2.5' is not a whole number"},
      {"maxTrials: 3000000000", "out of range"},
      {"maxTrials: $TRIALS",
       "1:12: error: maxTrials: '$TRIALS' is an unexpanded placeholder, where "
       "a number belongs"},
      {"maxTrials: {TRIALS}", "'{TRIALS}' is an unexpanded placeholder"},
      {"maxTrials: {{ n }}", "'{{ n }}' is an unexpanded placeholder"},
      {"goal: <goal>", "'<goal>' is an unexpanded placeholder"},
      {"seed: 9223372036854775808", "out of range"},
      {"maxTrials: [1]", "YAML reads this as a list"},
      {"enableTrialEarlyStopping: maybe", "write true or false"},
      {"algorithm: tpe", "use one of BAYESIAN, GRID_SEARCH, RANDOM_SEARCH"},
      {WithParameter("type: DOUBEL"), "did you mean DOUBLE?"},
      {WithParameter("type: DOUBLE, minValue: '0,5', maxValue: 1"),
       "without commas"},
      {WithParameter("type: DOUBLE, minValue: .nan, maxValue: 1"),
       "minValue cannot be nan"},
      {WithParameter("type: INTEGER, minValue: 0, maxValue: 9007199254740993"),
       "beyond 2^53"},
      {WithParameter("type: DISCRETE, discreteValues: [a]"),
       "'a' is not a number"},
      {WithParameter("type: DISCRETE, discreteValues: [2, 1, 2.0]"),
       "3:61: error: parameter 'x': discreteValues has '2' twice"},
      {WithParameter("type: DOUBLE, categoricalValues: [a]"),
       "or change the type to CATEGORICAL"},
      {WithJob("resources: {memory: 16}"), "is not a size with a unit"},
      {WithJob("timeout: soon"), "timeout: 'soon' is not a length of time"},
      {WithJob("env: {A: [1]}"), "A: YAML reads this as a list"},
      {WithJob("env: {a.b: 1}"), "3:9: error: 'a.b' cannot name a variable"},
      {WithJob("workingDir: ~no-such-user/a"), "no known home folder"},
      {"job: {command: []}", "command is empty"},
      {"job: {command: ''}", "command is empty"},
      {R"(name: "a\nb")", R"('a\nb' has a control character)"},
  });
}

TEST(Errors, WhatIsNotSupportedYetIsRefusedByName) {
  ExpectErrors({{"algorithm: POPULATION_BASED_TRAINING",
                 "'POPULATION_BASED_TRAINING' is not supported yet"}});
}

}  // namespace
}  // namespace kriger::test
