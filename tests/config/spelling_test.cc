// However a file is saved or spelt, it gives the study that its author meant.

#include <utility>

#include "absl/strings/str_replace.h"
#include "loading.h"
#include "study/values.h"

namespace kriger::test {
namespace {

constexpr char kClean[] = R"(description: café 😀
hyperparameters:
  goal: MINIMIZE
  maxTrials: 1000
  algorithm: RANDOM_SEARCH
  enableTrialEarlyStopping: true
  params:
  - parameterName: lr
    type: DOUBLE
    minValue: 0.0001
    maxValue: 1
    scaleType: UNIT_LOG_SCALE
  - parameterName: batch
    type: DISCRETE
    discreteValues: [16, 32, 64]
)";

void ExpectClean(const std::string& text) {
  EXPECT_EQ(ConfigOf(text).DebugString(), ConfigOf(kClean).DebugString())
      << text;
}

// kClean in code units of `width` bytes.
std::string Widen(int width, bool big_endian, bool with_mark) {
  std::u32string units = with_mark ? U"\uFEFF" : U"";
  units += U"description: café ";
  units += width == 2 ? std::u32string{0xD83D, 0xDE00} : U"😀";
  const std::string clean = kClean;
  units.append(clean.begin() + clean.find('\n'), clean.end());
  std::string bytes;
  for (const char32_t unit : units) {
    for (int i = 0; i < width; ++i) {
      bytes += static_cast<char>(unit >> 8 * (big_endian ? width - 1 - i : i));
    }
  }
  return bytes;
}

TEST(Spelling, TheCleanFileHasItsDefaultsFilledIn) {
  ExpectProto(ConfigOf(kClean), R"(
    description: "café 😀"
    hyperparameters {
      goal: MINIMIZE hyperparameter_metric_tag: "training/hptuning/metric"
      max_trials: 1000 max_parallel_trials: 1 algorithm: RANDOM_SEARCH
      enable_trial_early_stopping: true
      early_stopping { rule: FORECAST }
      measurement_selection_type: LAST_MEASUREMENT
      params { parameter_name: "lr" type: DOUBLE min_value: 0.0001
               max_value: 1 scale_type: UNIT_LOG_SCALE }
      params { parameter_name: "batch" type: DISCRETE
               discrete_values: [16, 32, 64] }
    })");
  EXPECT_EQ(WarningsOf(kClean), "");
}

TEST(Spelling, OrdinaryVariantsGiveTheSameStudy) {
  const std::pair<const char*, const char*> changes[] = {
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"\n", "  # note\n\n"},
      {"description",
       "\xEF\xBB\xBF"
       "description"},
      {"description", "%YAML 1.2\n---\ndescription"},
      {"64]\n", "64]\n---\n"},
      {"64]\n", "64,]"},
      {"MINIMIZE", "minimize"},
      {"MINIMIZE", "Minimise\u00A0"},
      {"RANDOM_SEARCH", "random"},
      {"RANDOM_SEARCH", "random-search"},
      {"UNIT_LOG_SCALE", "log"},
      {"DOUBLE", "float"},
      {"maxTrials", "max_trials"},
      {"parameterName", "ParameterName"},
      {"true", "TRUE"},
      {"true", "yes"},
      {"true", "On"},
      {"true", "y"},
      {"true", "'true'"},
      {"1000", "1_000"},
      {"1000", "1000.0"},
      {"1000", "'1000'"},
      {"1000", "1e3"},
      {"1000", "+1000"},
      {"1000", "0x3E8"},
      {"1000", "!!int '1000'"},
      {"0.0001", "1e-4"},
      {"0.0001", ".0001"},
      {"0.0001", "\"0.0001\""},
      {"0.0001", "1.E-04"},
      {"0.0001", "1e\u22124"},
      {"[16, 32, 64]", "[64, 32.0, '16', null]"},
      {"    maxValue", "    discreteValues:\n    step: ~\n    maxValue"},
      {"  params", "  seed: null\n  warmStart:\n  params"},
  };
  for (const auto& [from, to] : changes) {
    const std::string variant = absl::StrReplaceAll(kClean, {{from, to}});
    ASSERT_NE(variant, kClean);
    ExpectClean(variant);
  }
}

TEST(Spelling, WideEncodingsGiveTheSameStudy) {
  for (const int width : {2, 4}) {
    for (const bool big_endian : {false, true}) {
      ExpectClean(Widen(width, big_endian, /*with_mark=*/true));
      ExpectClean(Widen(width, big_endian, /*with_mark=*/false));
    }
  }
}

TEST(Spelling, Windows1252IsReadWithAWarning) {
  EXPECT_EQ(ConfigOf("description: caf\xE9").description(), "café");
  EXPECT_TRUE(Has(WarningsOf("description: caf\xE9"),
                  "c.yaml:1:17: warning: this is not UTF-8"));
}

TEST(Spelling, JsonMayHaveWhatYamlLacks) {
  ExpectClean(absl::StrReplaceAll(R"(>{ // Tabs, and a pair of surrogates.
>"description"
>: "caf\u00e9 \ud83d\ude00", /* a "comment" */
>"trainingInput":{"hyperparameters":{
>>"goal":"MINIMIZE","maxTrials":"1000","algorithm":"RANDOM_SEARCH",
>>"enableTrialEarlyStopping":true,"seed":null,"params":[
>>>{"parameterName":"lr","type":"DOUBLE","minValue":1E-4,"maxValue":1.0,
>>> "scaleType":"UNIT_LOG_SCALE"},
>>>{"parameterName":"batch","type":"DISCRETE","discreteValues":[16,32,64]}
]}}}
>)",
                                  {{">", "\t"}}));
  EXPECT_EQ(ConfigOf("{\"description\": \"a\\/\\\\ud83d \u2028 \x7F\"}")
                .description(),
            "a/\\ud83d \u2028 \x7F");
  EXPECT_TRUE(Has(ErrorsOf(R"({"description": "\ud83d\ude00", "nmae": 1})"),
                  "c.yaml:1:33: error: unknown key 'nmae'"));
}

TEST(Spelling, CategoriesStayAsTyped) {
  const auto categories = [](const std::string& list) {
    return Strings(
        ConfigOf(WithParameter("type: CATEGORICAL, categoricalValues: " + list))
            .hyperparameters()
            .params(0)
            .categorical_values());
  };
  using List = std::vector<std::string>;
  EXPECT_EQ(categories("[no, true, null, 010, 1.10]"),
            (List{"no", "true", "null", "010", "1.10"}));
  EXPECT_EQ(categories(R"x(["64,16", "a b", "$(x)", ""])x"),
            (List{"64,16", "a b", "$(x)", ""}));
  EXPECT_EQ(categories("adam"), List{"adam"});
}

TEST(Spelling, DefaultsAndConditionsTakeTheParametersType) {
  const v1::HyperparameterSpec space = ConfigOf(R"(
maxTrials: 5
params:
- parameterName: a
  type: int
  minValue: 0
  maxValue: 2000
  defaultValue: 1_000
  when: {parent: b, values: [null, 1.10]}
- {parameterName: b, type: categorical, categoricalValues: [1.1, 1.10, null],
   defaultValue: null}
- {parameterName: c, type: bool, defaultValue: off,
   when: {parent: a, values: 1e3}}
- {parameterName: d, type: bool, defaultValue: null,
   when: {parent: c, values: yes}}
)")
                                           .hyperparameters();
  ExpectProto(space.params(0).default_value(), "int_value: 1000");
  ExpectProto(space.params(0).when(), R"(parent: "b"
      values { string_value: "null" } values { string_value: "1.10" })");
  ExpectProto(space.params(1).default_value(), R"(string_value: "null")");
  ExpectProto(space.params(2).default_value(), "bool_value: false");
  ExpectProto(space.params(2).when().values(0), "int_value: 1000");
  EXPECT_FALSE(space.params(3).has_default_value());
  ExpectProto(space.params(3).when().values(0), "bool_value: true");
}

TEST(Spelling, AnchorsAndMergeKeysWork) {
  ExpectClean(R"(
x-goal: &goal MINIMIZE
logRange: &log {type: DOUBLE, minValue: 0.0001, max_value: 9}
description: café 😀
hyperparameters:
  <<: [{goal: *goal, maxTrials: 1000}, {maxTrials: 2, algorithm: random}]
  enableTrialEarlyStopping: true
  params:
  - {<<: *log, parameterName: lr, maxValue: 1, scaleType: log}
  - {parameterName: batch, type: DISCRETE, discreteValues: [16, 32, 64]}
)");
}

TEST(Spelling, FixedParamsKeepTheirTypesAndVariablesTheirText) {
  const v1::JobSpec job = ConfigOf(WithJob(R"(fixedParams:
    {a: 10, b: 1.0, c: 1e-5, d: True, e: '10', f: y, g: 007, h: null, i: -.inf,
     j: [1, two, {k: no}], l: 123456789012345678901, m: !!str 1}
  env: {A: false, B: 010, C: 1.10, D: '', E: null})"))
                              .job();
  EXPECT_EQ(
      ParamsJson(job.fixed_params()),
      R"({"a": 10, "b": 1.0, "c": 1e-05, "d": true, "e": "10", "f": "y", )"
      R"("g": "007", "h": null, "i": "-inf", "j": [1,"two",{"k":false}], )"
      R"("l": "123456789012345678901", "m": "1"})");
  const std::map<std::string, std::string> env(job.env().begin(),
                                               job.env().end());
  EXPECT_EQ(absl::StrJoin(env, " ", absl::PairFormatter("=")),
            "A=false B=010 C=1.10 D= E=null");
}

TEST(Spelling, Durations) {
  const std::pair<const char*, double> cases[] = {{"90m", 5400},
                                                  {"1h30m", 5400},
                                                  {"1h 30min", 5400},
                                                  {"1.5H", 5400},
                                                  {"01:30:00", 5400},
                                                  {"2d", 172800},
                                                  {"2 hours", 7200},
                                                  {"604800s", 604800},
                                                  {"45", 45},
                                                  {"250ms", 0.25},
                                                  {"0", 0}};
  for (const auto& [text, seconds] : cases) {
    EXPECT_EQ(Unwrap(config::ParseDuration(text)), absl::Seconds(seconds))
        << text;
  }
  for (const char* text : {"", "-5s", "-5", "1h30", "soon", "inf", "nan",
                           "1:30", "3 months", "1e99"}) {
    EXPECT_TRUE(
        Has(MessageOf(config::ParseDuration(text)), "is not a length of time"))
        << text;
  }
}

TEST(Spelling, MemorySizes) {
  const std::pair<std::string, int64_t> cases[] = {
      {"16Gi", int64_t{16} << 30}, {"16 GiB", int64_t{16} << 30},
      {"512mi", 512 << 20},        {"1.5GB", 1'500'000'000},
      {"2G", 2'000'000'000},       {"100B", 100}};
  for (const auto& [text, bytes] : cases) {
    EXPECT_EQ(ConfigOf(WithJob("resources: {memory: " + text + "}"))
                  .job()
                  .resources()
                  .memory_bytes(),
              bytes);
  }
}

TEST(Spelling, DoubtfulSpellingsGetAWarning) {
  const std::pair<std::string, const char*> cases[] = {
      {WithParameter("type: DISCRETE, discreteValues: [1,000]"),
       "'000' is read as decimal"},
      {WithParameter("type: CATEGORICAL, categoricalValues: [“a”]"),
       "curly quotes"},
      {WithJob("args: --epochs 10"), "args has the one item '--epochs 10'"},
      {WithJob("fixedParams: {save: no}"), "YAML reads no as false"},
      {WithJob("workingDir: ~"), "~ alone is null"},
      {"job: {command: [python train.py]}", "taken as one program's name"},
      {"job: {args: [a]}", "the job has no command"},
      {"params: {parameterName: x, type: BOOLEAN}", "maxTrials is not set"},
      {WithParameter("type: INTEGER, minValue: 2, maxValue: 10, step: 5"),
       "c.yaml:3:60: warning: parameter 'x': maxValue 10 cannot be reached "
       "from 2 in steps of 5; the last value is 7"},
      {WithParameter("type: DISCRETE, discreteValues: 1, minValue: 0"),
       "minValue has no effect on type DISCRETE"}};
  for (const auto& [text, warning] : cases) {
    EXPECT_TRUE(Has(WarningsOf(text), warning));
  }
}

}  // namespace
}  // namespace kriger::test
