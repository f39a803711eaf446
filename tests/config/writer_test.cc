#include <random>

#include "loading.h"
#include "study/validation.h"

namespace kriger::test {
namespace {

// A valid config with `text` wherever any text may be.
v1::StudyConfig ConfigWith(const std::string& text) {
  v1::StudyConfig config;
  config.set_description(text);
  (*config.mutable_labels())["label"] = text;
  v1::ParameterSpec& spec = *config.mutable_hyperparameters()->add_params();
  spec.set_parameter_name("x");
  spec.set_type(v1::ParameterSpec::CATEGORICAL);
  spec.add_categorical_values(text);
  spec.mutable_default_value()->set_string_value(text);
  v1::JobSpec& job = *config.mutable_job();
  job.set_shell_command("run " + text);
  job.add_args(text);
  job.add_args("\xFF" + text);
  (*job.mutable_env())["A"] = text;
  (*job.mutable_fixed_params())["y"].set_string_value(text);
  EXPECT_OK(Normalize(config));
  return config;
}

TEST(Writer, PrintsConfigKeysAndUnquotedIntegers) {
  const v1::StudyConfig config = ConfigOf("seed: 9007199254740993\nname: '7'");
  EXPECT_EQ(config::ToYaml(config), R"(name: '7'
hyperparameters:
  goal: MAXIMIZE
  maxParallelTrials: 1
  seed: 9007199254740993
  measurementSelectionType: LAST_MEASUREMENT
)");
  EXPECT_EQ(config::ToJson(config), R"({
  "name": "7",
  "hyperparameters": {
    "goal": "MAXIMIZE",
    "maxParallelTrials": 1,
    "seed": 9007199254740993,
    "measurementSelectionType": "LAST_MEASUREMENT"
  }
}
)");
}

TEST(Writer, EveryKeyLoadsBack) {
  ExpectRoundTrip(ConfigOf(R"(
name: größe
description: "two\nlines\n"
labels: {'<<': a, 'null': '', 1: 2}
hyperparameters:
  goal: min
  hyperparameterMetricTag: Taxi Model/Accuracy
  maxTrials: 30
  maxParallelTrials: 4
  maxFailedTrials: 3
  algorithm: random
  enableTrialEarlyStopping: true
  seed: -9223372036854775808
  measurementSelectionType: best
  params:
  - {parameterName: a, type: float, minValue: 1e-300, maxValue: 9.1e15,
     scaleType: reverse_log, defaultValue: 0.30000000000000004}
  - {parameterName: b, type: int, minValue: 0, maxValue: 1000000, step: 8,
     when: {parent: c, values: [null, 010]}}
  - {parameterName: c, type: categorical, categoricalValues: [no, null, 010]}
  - {parameterName: d, type: discrete, discreteValues: [1, 0.5, 1e20],
     defaultValue: 1, when: {parent: e, values: false}}
  - {parameterName: e, type: bool, defaultValue: false}
job:
  command: [python, '--out={trial.dir}', '']
  args: [1]
  argStyle: none
  fixedParams: {f: 1.0, g: 1e-5, h: [], i: {}, j: null, k: '1', l: false,
                m: [1e-5, 18446744073709551615, {'<<': [null, 'no']}]}
  setup: |
    module load cuda
      # indented
  env: {A: 'false'}
  secretEnv: HF_TOKEN
  outputUri: runs
  metricPatterns: {loss: 'loss: (\S+)'}
  resources: {cpus: 0.5, memory: 1500M, gpus: 0}
  timeout: 3600.000000001s
  gracePeriod: 0.00025s
  retries: 0
)"));
}

TEST(Writer, SizesLoadBack) {
  v1::StudyConfig config = ConfigWith("a");
  for (const int64_t bytes :
       {int64_t{1}, int64_t{1000}, int64_t{1024}, int64_t{1'024'000},
        int64_t{1} << 62, INT64_MAX}) {
    config.mutable_job()->mutable_resources()->set_memory_bytes(bytes);
    ExpectRoundTrip(config);
  }
}

TEST(Writer, AnyTextLoadsBack) {
  const std::vector<std::string> pieces = {
      "",       " ",      "\n",     "\r",      "\t",     "a",      "null",
      "~",      "no",     "1",      "0",       ".",      "e",      "_",
      "-",      "- ",     ":",      ": ",      "#",      "'",      "\"",
      "\\",     ",",      "[",      "}",       "*",      "&",      "!",
      "|",      ">",      "%",      "?",       "---",    "<<",     ".inf",
      "é",      "😀",      "\x7F",   "\x1B",    "\u0085", "\u00A0", "\u2028",
      "\uFEFF", "\uFFFF", "\u2212", "\\ud83d", "//"};
  for (const std::string& piece : pieces) ExpectRoundTrip(ConfigWith(piece));
  std::mt19937 random(1);  // NOLINT: the test must repeat.
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    std::string text;
    for (int i = 0; i < 2 + round % 4; ++i)
      text += pieces[random() % pieces.size()];
    ExpectRoundTrip(ConfigWith(text));
  }
}

}  // namespace
}  // namespace kriger::test
