#include "loading.h"
#include "support/temp_dir.h"

namespace kriger::test {
namespace {

constexpr char kJob[] = R"(jobId: census_7
labels: {team: ads, run: 007}
trainingInput:
  region: us-central1
  scaleTier: CUSTOM
  masterType: n1-standard-8
  masterConfig: {acceleratorConfig: {count: '2', type: NVIDIA_TESLA_T4}}
  workerType: standard
  workerCount: 1
  evaluatorCount: 0
  jobDir: gs://bucket/out/
  args: [--epochs, 10]
  packageUris: [gs://bucket/trainer.tar.gz, dist/extra.whl]
  pythonModule: trainer.task
  runtimeVersion: 1.10
  pythonVersion: '3.5'
  scheduling: {maxRunningTime: 7200s, priority: 1}
)";

TEST(AiPlatform, AWholeJob) {
  EXPECT_EQ(ConfigOf(kJob).name(), "census_7");
  EXPECT_EQ(ConfigOf(kJob).labels().at("run"), "007");
  ExpectProto(JobOf(kJob), R"(
    command: ["python", "-m", "trainer.task"]
    args: ["--epochs", "10", "--job-dir={trial.dir}/"]
    convention: "ai-platform" arg_style: EQUALS
    source { uri: "/project/dist/extra.whl" }
    output_uri: "gs://bucket/out" output_layout: FLAT timeout { seconds: 7200 }
    resources { cpus: 8 memory_bytes: 32212254720 gpus: 2
                machine_type: "n1-standard-8" }
    environment { packages: ["gs://bucket/trainer.tar.gz",
                             "/project/dist/extra.whl"]
                  runtime: "1.10" python_version: "3.5" }
    worker_pools { role: WORKER count: 1
                   resources { cpus: 4 memory_bytes: 16106127360 gpus: 0
                               machine_type: "standard" } }
    chief_name: "master")");
  EXPECT_EQ(WarningsOf(kJob),
            "c.yaml:4:3: warning: AI Platform's region, scheduling.priority "
            "have no effect here, and are ignored");
}

TEST(AiPlatform, ATierIsItsProcesses) {
  const std::string text = "scaleTier: premium-1\npythonModule: a";
  const v1::JobSpec job = JobOf(text);
  EXPECT_EQ(job.worker_pools(0).count(), 19);
  EXPECT_EQ(job.worker_pools(1).count(), 11);
  EXPECT_EQ(job.worker_pools(1).role(), v1::WorkerPool::PARAMETER_SERVER);
  EXPECT_TRUE(Has(WarningsOf("scaleTier: STANDARD_1\npythonModule: a"),
                  "1:1: warning: by scaleTier, each trial is 8 processes"));
  const config::Overrides one = {.settings = {"job.replicas=1"}};
  EXPECT_TRUE(JobOf(text, one).worker_pools().empty());
  EXPECT_EQ(WarningsOf(text, one), "");
}

TEST(AiPlatform, TheChiefIsTheMasterOfOld) {
  const auto chief = [](const std::string& keys) {
    return JobOf("pythonModule: a\n" + keys).chief_name();
  };
  EXPECT_EQ(chief(""), "master");
  EXPECT_EQ(chief("runtimeVersion: 1.15"), "master");
  EXPECT_EQ(chief("runtimeVersion: 2.1"), "chief");
  EXPECT_EQ(chief("runtimeVersion: 2.11"), "chief");
  EXPECT_EQ(chief("useChiefInTfConfig: TRUE"), "chief");
  EXPECT_EQ(JobOf(WithJob("replicas: 2")).chief_name(), "");
}

TEST(AiPlatform, ContainersHaveTheirOwnCommands) {
  ExpectProto(JobOf(R"(
jobDir: out
masterConfig: {imageUri: a, containerCommand: [run], containerArgs: [--x]}
workerCount: 1
workerConfig: {imageUri: a}
evaluatorCount: 1
evaluatorConfig: {imageUri: b, containerCommand: evaluate}
)"),
              R"(
    command: "run" args: ["--x", "--job-dir={trial.dir}"] image: "a"
    code_in_image: true
    convention: "ai-platform" arg_style: EQUALS working_dir: "/project"
    output_uri: "/project/out" output_layout: FLAT chief_name: "master"
    worker_pools { role: WORKER count: 1 }
    worker_pools { role: EVALUATOR count: 1 command: "evaluate" image: "b"
                   args: ["--x", "--job-dir={trial.dir}"] })");
  EXPECT_TRUE(Has(WarningsOf("masterConfig: {imageUri: a}"),
                  "the entry point of 'a' cannot run"));
}

TEST(AiPlatform, FlagsBeatTheFile) {
  const config::Overrides flags = {
      .settings = {"scaleTier=BASIC_GPU", "pythonModule=b", "args=[--y]",
                   "jobDir=runs", "labels.team=ml", "runtimeVersion=2.10",
                   "packageUris=[gs://b/p.zip]", "region=x",
                   "masterConfig.acceleratorConfig={count: 4}"}};
  ExpectProto(JobOf(kJob, flags), R"(
    command: ["python", "-m", "b"] args: ["--y", "--job-dir={trial.dir}"]
    convention: "ai-platform" arg_style: EQUALS source { uri: "gs://b/p.zip" }
    output_uri: "/current/runs" output_layout: FLAT timeout { seconds: 7200 }
    resources { cpus: 8 memory_bytes: 32212254720 gpus: 4
                machine_type: "standard_gpu" }
    environment { packages: "gs://b/p.zip" runtime: "2.10" python_version: "3.5" }
    chief_name: "chief")");
  EXPECT_EQ(ConfigOf(kJob, flags).labels().at("team"), "ml");
  EXPECT_EQ(JobOf("{}", flags).command(2), "b");
  EXPECT_EQ(JobOf(WithJob("args: [old]"), flags).args(0), "--y");
}

TEST(AiPlatform, APackagePathIsPackedAsByGcloud) {
  const TempDir folder;
  const config::Overrides flags = {
      .settings = {"packagePath=" + folder / "trainer/"}};
  EXPECT_TRUE(Has(ErrorsOf(kJob, flags), "is not a folder"));
  WriteFile(folder / "trainer/task.py");
  EXPECT_TRUE(Has(ErrorsOf(kJob, flags), "has no __init__.py"));
  WriteFile(folder / "trainer/__init__.py");
  v1::JobSpec job = JobOf(kJob, flags);
  EXPECT_EQ(job.source().uri(), folder / "trainer");
  EXPECT_TRUE(job.source().keep_folder_name());
  EXPECT_EQ(job.environment().requirements(), "");
  EXPECT_EQ(job.working_dir(), "");
  WriteFile(folder / "setup.py");
  job = JobOf(kJob, flags);
  ExpectProto(job.source(), "uri: '" + folder.path() + "'");
  EXPECT_EQ(job.environment().requirements(), "setup.py");
}

TEST(AiPlatform, LocalCodeReplacesAFilesRemotePackages) {
  for (const config::Overrides& own : std::vector<config::Overrides>{
           {.settings = {"job.source=src"}}, {.command = {"python", "a.py"}}}) {
    EXPECT_EQ(Strings(JobOf(kJob, own).environment().packages()),
              List{"/project/dist/extra.whl"});
    EXPECT_TRUE(Has(WarningsOf(kJob, own),
                    "13:3: warning: the remote packageUris are not installed"));
  }
  EXPECT_EQ(
      JobOf(kJob, {.settings = {"job.source=src", "packageUris=gs://b/p"}})
          .environment()
          .packages(0),
      "gs://b/p");
}

TEST(AiPlatform, AJobBlockGoesOnTop) {
  const std::string text = std::string(kJob) + R"(job:
  command: [python, a.py]
  resources: {gpus: 0.5}
  environment: {conda: tf}
)";
  const v1::JobSpec job = JobOf(text);
  EXPECT_EQ(Strings(job.command()), (List{"python", "a.py"}));
  EXPECT_EQ(job.resources().gpus(), 0.5);
  EXPECT_EQ(job.resources().cpus(), 8);
  EXPECT_EQ(job.environment().conda(), "tf");
  EXPECT_EQ(job.environment().runtime(), "");
  EXPECT_TRUE(Has(WarningsOf(text),
                  "14:3: warning: pythonModule has no effect, since "
                  "job.command on line 19 replaces it"));
}

TEST(AiPlatform, ErrorsUseItsKeys) {
  const std::string module = "pythonModule: a\n";
  ExpectErrors({
      {"scaleTier: BASIC_GUP", "did you mean BASIC_GPU?"},
      {module + "scaleTier: BASIC_TPU",
       "2:12: error: scaleTier 'BASIC_TPU' asks for a TPU"},
      {module + "workerType: cloud_tpu\nworkerCount: 1",
       "2:13: error: workerType 'cloud_tpu' asks for a TPU"},
      {"scaleTier: $TIER", "'$TIER' is an unexpanded placeholder"},
      {"workerCount: -1", "1:14: error: workerCount cannot be -1"},
      {"workerCount: $N", "workerCount: '$N' is an unexpanded placeholder"},
      {"scheduling: {maxRunningTime: soon}", "maxRunningTime: 'soon' is not"},
      {"masterConfig: {imageUrl: a}", "did you mean imageUri?"},
      {"masterConfig: a", "masterConfig must be a map"},
      {"args: [a]\nmasterConfig: {containerArgs: [b]}", "exclude each other"},
      {"pythonModule: [a]", "pythonModule must be one value"},
      {"predictionInput: {a: b}", "predictionInput is not supported"},
  });
  EXPECT_TRUE(Has(WarningsOf("scaleTier: BASIC_TPU"), "asks for a TPU"));
}

}  // namespace
}  // namespace kriger::test
