// Configs as they arrive over gRPC, with no file behind them.

#include "study/validation.h"

#include <utility>

#include "google/protobuf/unknown_field_set.h"
#include "loading.h"

namespace kriger::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

// Each config, between `before` and `after`, has exactly the given error.
void ExpectRefused(const std::string& before, const std::string& after,
                   const Cases& cases) {
  for (const auto& [text, error] : cases) {
    auto config =
        ParseProto<v1::StudyConfig>(absl::StrCat(before, text, after));
    const absl::Status status = Normalize(config).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << text;
    EXPECT_TRUE(Has(MessageOf(status), error)) << text;
    EXPECT_FALSE(Has(MessageOf(status), "\n")) << status;
  }
}

TEST(Validation, NormalizesOnce) {
  auto config = ParseProto<v1::StudyConfig>(R"(
    hyperparameters {
      params { parameter_name: "a" type: DISCRETE discrete_values: [8, 2]
               min_value: 0 default_value { string_value: "8.0" } }
      params { parameter_name: "b" type: DOUBLE min_value: 1 max_value: 1
               when { parent: "a" values { double_value: 2 } } }
    }
    job { command: "a" convention: "AI_PLATFORM" resources {} output_uri: "/a/"
          fixed_params { key: "c" value { json_value: "[1, 2]" } } })");
  EXPECT_EQ(Unwrap(Normalize(config)).size(), 2);
  const std::string expected = R"(
    hyperparameters {
      goal: MAXIMIZE hyperparameter_metric_tag: "training/hptuning/metric"
      max_trials: 1 max_parallel_trials: 1
      measurement_selection_type: LAST_MEASUREMENT
      params { parameter_name: "a" type: DISCRETE discrete_values: [2, 8]
               default_value { int_value: 8 } }
      params { parameter_name: "b" type: DOUBLE min_value: 1 max_value: 1
               when { parent: "a" values { int_value: 2 } } }
    }
    job { command: "a" convention: "ai-platform" arg_style: EQUALS
          fixed_params { key: "c" value { json_value: "[1,2]" } }
          output_uri: "/a" grace_period { seconds: 10 } retries: 2
          executor { type: "local" } })";
  ExpectProto(config, expected);
  EXPECT_TRUE(CheckAndNormalize(config).empty());
  ExpectProto(config, expected);
}

TEST(Validation, AGridTakesSteppedAndConstantDoubles) {
  auto config = ParseProto<v1::StudyConfig>(R"(hyperparameters {
    algorithm: GRID_SEARCH max_trials: 9
    params { parameter_name: "a" type: DOUBLE min_value: 0.1 max_value: 0.7 step: 0.1 }
    params { parameter_name: "b" type: DOUBLE min_value: 2 max_value: 2 }
    params { parameter_name: "c" type: INTEGER min_value: 1 max_value: 10 step: 3 }
    params { parameter_name: "d" type: CATEGORICAL categorical_values: "only" }
  })");
  EXPECT_TRUE(CheckAndNormalize(config).empty());
  config.mutable_hyperparameters()->mutable_params(0)->clear_step();
  EXPECT_TRUE(
      Has(MessageOf(Normalize(config)),
          "hyperparameters.params[0].step: parameter 'a': GRID_SEARCH cannot"));
}

TEST(Validation, RefusesBadParameters) {
  ExpectRefused(
      "hyperparameters { params { parameter_name: 'x' ", "}}",
      {
          {"", "params[0].type: parameter 'x': type is missing"},
          {"type: 77", "type has the unknown value 77"},
          {"type: BOOLEAN scale_type: 9", "scaleType has the unknown value 9"},
          {"type: DOUBLE min_value: 0", "needs minValue and maxValue"},
          {"type: DOUBLE min_value: nan max_value: 1",
           "minValue cannot be nan"},
          {"type: DOUBLE min_value: 0 max_value: inf",
           "maxValue cannot be inf"},
          {"type: DOUBLE min_value: 2 max_value: 1", "swap them"},
          {"type: DOUBLE min_value: 0 max_value: 1.7e308", "too large"},
          {"type: DOUBLE min_value: 0 max_value: 1 step: 0",
           "step cannot be 0"},
          {"type: DOUBLE min_value: 0 max_value: 1 step: nan",
           "step cannot be nan"},
          {"type: DOUBLE min_value: 0 max_value: 1 step: 1e-320",
           "more than 2^53"},
          {"type: DOUBLE min_value: 1e15 max_value: 1.00001e15 step: 0.01",
           "lost in rounding"},
          {"type: DOUBLE min_value: -1 max_value: 1 scale_type: "
           "UNIT_REVERSE_LOG_SCALE",
           "needs values above 0"},
          {"type: DOUBLE min_value: 1e15 max_value: 1000000000000000.2 "
           "scale_type: UNIT_LOG_SCALE",
           "too close together"},
          {"type: INTEGER min_value: 0.5 max_value: 2", "not a whole number"},
          {"type: INTEGER min_value: 0 max_value: 2 step: 0.5",
           "not a whole number"},
          {"type: INTEGER min_value: 0 max_value: 1e16", "beyond 2^53"},
          {"type: INTEGER min_value: -9e15 max_value: 9e15", "more than 2^53"},
          {"type: DISCRETE", "needs discreteValues"},
          {"type: DISCRETE discrete_values: [1, nan]", "discreteValues[1]: "},
          {"type: DISCRETE discrete_values: [0, -0.0]", "'0' twice"},
          {"type: DISCRETE discrete_values: [1, 0] scale_type: UNIT_LOG_SCALE",
           "needs values above 0"},
          {"type: CATEGORICAL", "needs categoricalValues"},
          {"type: CATEGORICAL categorical_values: ['a', 'a']", "'a' twice"},
          {R"(type: CATEGORICAL categorical_values: 'a\0')", "NUL byte"},
          {"type: BOOLEAN default_value { int_value: 2 }", "cannot be '2'"},
          {"type: INTEGER min_value: 0 max_value: 4 step: 2 default_value { "
           "int_value: 1 }",
           "in steps of 2; change defaultValue"},
          {"type: BOOLEAN } params { parameter_name: 'x' type: BOOLEAN",
           "items 1 and 2 of params are both named 'x'"},
      });
}

TEST(Validation, RefusesUnusableParameterNames) {
  ExpectRefused("hyperparameters { params { type: BOOLEAN parameter_name: '",
                "'}}",
                {{"", "has no name"},
                 {"--lr", "starts with a dash"},
                 {"a b", "cannot be a flag"},
                 {"a=b", "cannot be a flag"},
                 {"{a}", "cannot be a flag"},
                 {"a\\n", "cannot be a flag"},
                 {"trial.id", "taken by a placeholder"},
                 {std::string(201, 'a'), "use 1 to 200"}});
}

TEST(Validation, RefusesBadConditions) {
  ExpectRefused(
      R"(hyperparameters {
    params { parameter_name: "opt" type: CATEGORICAL categorical_values: "sgd" }
    params { parameter_name: "lr" type: DOUBLE min_value: 0 max_value: 1 }
    params { parameter_name: "x" type: BOOLEAN when { )",
      "}}}",
      {
          {"values { int_value: 1 }", "has no parent"},
          {"parent: 'opt'", "has no values"},
          {"parent: 'otp' values { int_value: 1 }", "did you mean opt?"},
          {"parent: 'lr' values { int_value: 1 }", "is continuous"},
          {"parent: 'opt' values { string_value: 'adam' }",
           "when.values[0]: parameter 'x': opt cannot be 'adam'"},
          {"parent: 'x' values { bool_value: true }", "cycle, x -> x"},
          {"parent: 'y' values { bool_value: true } } } params { "
           "parameter_name: 'y' type: BOOLEAN when { parent: 'x' values { "
           "bool_value: true }",
           "cycle, x -> y -> x"},
      });
}

TEST(Validation, RefusesBadStudies) {
  ExpectRefused(
      "", "",
      {
          {"name: 'a/b'", "name: the study name 'a/b' has a slash"},
          {"labels { key: '' value: 'a' }", "cannot name a label"},
          {"hyperparameters { goal: 5 }", "goal has the unknown value 5"},
          {"hyperparameters { max_trials: 0 }", "maxTrials cannot be 0"},
          {"hyperparameters { max_parallel_trials: 0 }", "make it 1 or more"},
          {"hyperparameters { max_failed_trials: -1 }", "make it 0 or more"},
          {"hyperparameters { hyperparameter_metric_tag: 'a ' }",
           "a space at one end"},
          {"job { command: '' }", "first item is empty"},
          {"job { shell_command: ' ' }", "command is blank"},
          {"hyperparameters { params { parameter_name: 'x' type: BOOLEAN } } "
           "job { fixed_params { key: 'x' value { int_value: 1 } } }",
           "both tuned and fixed"},
      });
}

TEST(Validation, RefusesBadJobs) {
  const auto fixed = [](const std::string& value) {
    return "fixed_params { key: 'a' value { " + value + " } }";
  };
  ExpectRefused(
      "job { command: 'train' ", "}",
      {
          {"shell_command: 'a'", "both command and shell_command"},
          {R"(args: ['a', 'b\0'])", "job.args[1]: args contains a NUL byte"},
          {"arg_style: 12", "unknown value 12"},
          {"convention: 'sagemaker'", "unknown convention"},
          {"executor { type: 'locl' }", "did you mean local?"},
          {fixed(""), "has no value"},
          {fixed("double_value: inf"), "job.fixedParams.a: a cannot be inf"},
          {fixed("json_value: '[1'"), "is not a JSON list"},
          {fixed("json_value: '" + std::string(100'000, '[') +
                 std::string(100'000, ']') + "'"),
           "nested more than 32"},
          {"working_dir: 'src'", "is relative"},
          {"output_uri: 'runs'", "is relative"},
          {"source { uri: 'src' }", "job.source.uri: uri 'src' is relative"},
          {"inputs { key: 'a' value: 'data' }", "is relative"},
          {"environment { requirements: 'r.txt' }", "is relative"},
          {"env { key: '1A' value: '' }", "cannot name a variable"},
          {R"(env { key: 'A' value: '\0' })", "NUL byte"},
          {"secret_env: 'KRIGER_TOKEN'", "Kriger's own"},
          {"secret_env: ['A', 'A']", "twice"},
          {"secret_env: 'A' env { key: 'A' value: '' }",
           "both env and secretEnv"},
          {"metric_patterns { key: 'a' value: '(?<=a)(b)' }", "use RE2 syntax"},
          {"metric_patterns { key: 'a' value: 'a=.*' }", "has no group"},
          {"resources { gpus: 1.5 }", "gpus cannot be 1.5"},
          {"resources { gpus: -1 }", "gpus cannot be -1"},
          {"resources { cpus: nan }", "cpus cannot be nan"},
          {"resources { cpus: 1e18 }", "from 0 to 65536"},
          {"resources { memory_bytes: -1 }", "job.resources.memory: "},
          {"timeout {}", "timeout of 0"},
          {"timeout { seconds: 9223372036854775807 }", "out of range"},
          {"grace_period { nanos: -1 }", "out of range"},
      });
}

TEST(Validation, DoesNotRepeatASecretGivenByMistake) {
  auto config =
      ParseProto<v1::StudyConfig>("job { secret_env: 'TOKEN=hunter2' }");
  const std::string message = MessageOf(Normalize(config));
  EXPECT_TRUE(Has(message, "give the name alone"));
  EXPECT_FALSE(Has(message, "hunter2"));
}

TEST(Validation, RefusesFieldsOfANewerReleaseAndInvalidText) {
  v1::StudyConfig config;
  v1::JobSpec::GetReflection()
      ->MutableUnknownFields(config.mutable_job())
      ->AddVarint(900, 1);
  config.set_description("\xFF");
  const std::string message = MessageOf(Normalize(config));
  EXPECT_TRUE(Has(message, "job: field 900 of JobSpec is not supported"));
  EXPECT_TRUE(Has(message, "description is not UTF-8"));
}

TEST(Validation, StudyNames) {
  for (const char* name : {"a", "7", "größe", "実験 2", "v1.2_b-3"}) {
    EXPECT_OK(CheckStudyName(name)) << name;
  }
  for (const char* name :
       {"", "..", ".a", "-a", "a/b", "a\tb", "a\u009B", "\xFF", " a", "a "}) {
    EXPECT_EQ(CheckStudyName(name).code(), absl::StatusCode::kInvalidArgument)
        << name;
  }
  EXPECT_OK(CheckStudyName(std::string(200, 'a')));
  EXPECT_FALSE(CheckStudyName(std::string(201, 'a')).ok());
}

}  // namespace
}  // namespace kriger::test
