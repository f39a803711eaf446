// The shapes of a file, paths, and what the command line overrides.

#include <filesystem>

#include "loading.h"
#include "os/environment.h"
#include "os/files.h"
#include "support/temp_dir.h"

namespace kriger::test {
namespace {

TEST(Shapes, WrappersMayBeLeftOut) {
  const std::string block =
      "{maxTrials: 3, params: [{parameterName: x, type: BOOLEAN}]}";
  const v1::StudyConfig bare = ConfigOf(block);
  EXPECT_EQ(bare.hyperparameters().params(0).parameter_name(), "x");
  EXPECT_EQ(ConfigOf("hyperparameters: " + block).DebugString(),
            bare.DebugString());
  EXPECT_EQ(
      ConfigOf("trainingInput: {hyperparameters: " + block + "}").DebugString(),
      bare.DebugString());
}

TEST(Shapes, WithoutParametersThereIsNoObjectiveOrBudget) {
  const v1::StudyConfig config =
      ConfigOf("job: {command: make all, executor: Local}");
  EXPECT_EQ(config.job().shell_command(), "make all");
  EXPECT_EQ(config.job().command_size(), 0);
  EXPECT_EQ(config.job().executor().type(), "local");
  EXPECT_FALSE(config.hyperparameters().has_max_trials());
  EXPECT_EQ(config.hyperparameters().hyperparameter_metric_tag(), "");
  EXPECT_FALSE(ConfigOf("maxTrials: 2").has_job());
}

TEST(Paths, StartFromTheFile) {
  const auto folder = [](const std::string& path) {
    return ConfigOf(WithJob("workingDir: " + path)).job().working_dir();
  };
  EXPECT_EQ(folder(""), "/project");
  EXPECT_EQ(folder("./src/"), "/project/src");
  EXPECT_EQ(folder("../other"), "/other");
  EXPECT_EQ(folder("/data/"), "/data");
  EXPECT_EQ(folder("file:///data"), "/data");
  EXPECT_EQ(folder("''"), "");
  if (const auto home = os::GetVariable("HOME")) {
    EXPECT_EQ(folder("~/src"), os::ResolvePath(*home, "src"));
  }
}

TEST(Paths, ReadSourceGivesTheFilesAbsoluteFolder) {
  const TempDir folder;
  ASSERT_OK(os::ReplaceFile(folder / "a.yaml", "name: a",
                            os::Durability::kSurvivesKill));
  const std::string path = std::filesystem::relative(folder / "a.yaml");
  const config::Source source = Unwrap(config::ReadSource(path));
  EXPECT_EQ(source.content, "name: a");
  EXPECT_EQ(source.name, path);
  EXPECT_EQ(source.folder, std::filesystem::canonical(folder.path()));
  for (const std::string& bad : {folder / "none.yaml", folder.path()}) {
    const absl::Status status = config::ReadSource(bad).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_TRUE(Has(MessageOf(status), bad));
  }
}

TEST(Overrides, ACommandRunsInTheCurrentFolder) {
  const std::string text = "job: {command: old, workingDir: src}";
  config::Overrides overrides = {.command = {"new", "null", "", "\xFF"}};
  const v1::JobSpec job = ConfigOf(text, overrides).job();
  EXPECT_EQ(Strings(job.command()), overrides.command);
  EXPECT_EQ(job.shell_command(), "");
  EXPECT_EQ(job.working_dir(), "/current");
  EXPECT_TRUE(Has(WarningsOf(text, overrides), "workingDir has no effect"));
  EXPECT_EQ(ConfigOf("", overrides).job().command(0), "new");
  overrides.settings = {"job.workingDir=there"};
  EXPECT_EQ(ConfigOf(text, overrides).job().working_dir(), "/current/there");
}

TEST(Overrides, SettingsReachEveryKindOfKey) {
  const v1::StudyConfig config = ConfigOf(
      R"(
jobId: old
trainingInput:
  jobDir: gs://bucket/out
  args: [old]
  hyperparameters:
    max_trials: 3
    seed: 1
    params: [{parameterName: opt.lr, type: DOUBLE, minValue: 0, maxValue: 1}]
job: {command: [train], executor: local, env: {a: kept}}
)",
      {.settings = {
           "name=new", "hyperparameters.maxTrials=4",
           "trainingInput.hyperparameters.maxTrials=50",
           "hyperparameters.seed=", "hyperparameters.params[0].minValue=0.5",
           "hyperparameters.params[opt.lr].maxValue=2",
           "hyperparameters.params.1={parameterName: b, type: bool}",
           "jobDir=runs", "job.args=[new]", "job.env.A=x=y",
           "job.fixedParams.model.depth=3", "job.resources.gpus=0.5",
           "job.executor.type=local"}});
  EXPECT_EQ(config.name(), "new");
  const v1::HyperparameterSpec& space = config.hyperparameters();
  EXPECT_EQ(space.max_trials(), 50);
  EXPECT_FALSE(space.has_seed());
  EXPECT_EQ(space.params(0).min_value(), 0.5);
  EXPECT_EQ(space.params(0).max_value(), 2);
  EXPECT_EQ(space.params(1).parameter_name(), "b");
  const v1::JobSpec& job = config.job();
  EXPECT_EQ(job.output_uri(), "/current/runs");
  EXPECT_EQ(job.working_dir(), "/project");
  EXPECT_EQ(Strings(job.args()), (List{"new", "--job-dir={trial.dir}"}));
  EXPECT_EQ(job.env().at("a"), "kept");
  EXPECT_EQ(job.env().at("A"), "x=y");
  EXPECT_EQ(job.fixed_params().at("model.depth").int_value(), 3);
  EXPECT_EQ(job.resources().gpus(), 0.5);
}

TEST(Overrides, ABadSettingIsNamed) {
  const auto error = [](const std::string& setting) {
    return ErrorsOf(WithParameter("type: BOOLEAN"), {.settings = {setting}});
  };
  EXPECT_EQ(error("hyperparameters.maxTrails=5"),
            "--set hyperparameters.maxTrails: error: unknown key 'maxTrails'; "
            "did you mean maxTrials?");
  EXPECT_TRUE(
      Has(error("hyperparameters.maxTrials=0"),
          "--set hyperparameters.maxTrials: error: maxTrials cannot be 0"));
  EXPECT_TRUE(Has(error("maxTrials=5"), "it goes under hyperparameters"));
  EXPECT_TRUE(Has(error("maxTrials"), "this is not KEY=VALUE"));
  EXPECT_TRUE(Has(error("job..a=1"), "this is not a key"));
  EXPECT_TRUE(Has(error("job.args=[a"), "needs ',' or ']'"));
  EXPECT_TRUE(
      Has(error("hyperparameters.params[7].step=1"), "params has no item '7'"));
}

TEST(Overrides, AnotherFileReplacesTheHyperparameters) {
  const std::string text = "name: kept\nhyperparameters: {seed: 1, bad: key}";
  const auto with = [](const std::string& content) {
    return config::Overrides{
        .hyperparameters = config::Source{content, "h.yaml", "/else"},
        .settings = {"hyperparameters.maxParallelTrials=2"}};
  };
  const auto other =
      with("name: other\ntrainingInput: {hyperparameters: {maxTrials: 9}}");
  const v1::StudyConfig config = ConfigOf(text, other);
  EXPECT_EQ(config.name(), "kept");
  EXPECT_FALSE(config.hyperparameters().has_seed());
  EXPECT_EQ(config.hyperparameters().max_trials(), 9);
  EXPECT_EQ(config.hyperparameters().max_parallel_trials(), 2);
  EXPECT_TRUE(
      Has(WarningsOf(text, other), "h.yaml:1:1: warning: name has no effect"));
  EXPECT_TRUE(Has(ErrorsOf(text, with("maxTrials: 0")), "h.yaml:1:12: error"));
  EXPECT_TRUE(Has(ErrorsOf(text, with("name: a")), "no hyperparameters block"));
}

TEST(Overrides, AnotherFileBringsItsPatterns) {
  const std::string text = WithJob("metricPatterns: {a: (1), b: (2)}");
  const config::Overrides other = {
      .hyperparameters = config::Source{
          "maxTrials: 2\njob: {metricPatterns: {b: (3)}}", "h.yaml", "/else"}};
  const auto patterns = JobOf(text, other).metric_patterns();
  EXPECT_EQ(patterns.at("a"), "(1)");
  EXPECT_EQ(patterns.at("b"), "(3)");
  EXPECT_EQ(WarningsOf(text, other), "");
}

}  // namespace
}  // namespace kriger::test
