// A job's code, environment, data and machines, in Kriger's own keys.

#include "loading.h"
#include "study/arguments.h"
#include "study/validation.h"
#include "support/temp_dir.h"

namespace kriger::test {
namespace {

TEST(Job, EveryKeyIsReadFromTheFilesFolder) {
  ExpectProto(JobOf(R"(job:
  entrypoint: {file: ../train.py, function: main, pythonPath: lib}
  source: {uri: ./src/, exclude: ['*.ckpt'], keepFolderName: yes}
  workingDir: ./src/task/
  environment: {requirements: r.txt, packages: [numpy, ./whl], conda: ml}
  image: example/trainer:1
  inputs: {train: data, test: 's3://b/test/', extra: 'box:extra'}
  inputPaths: {train: ./data/train/}
  outputDir: out/
  outputUri: gs://b/runs/
  outputLayout: flat
  workerPools:
  - {count: 2, command: run worker, env: {A: b}}
  - {role: ps, count: 1, args: [x], resources: {cpus: 1}}
  chiefName: MASTER
)"),
              R"(
    convention: "oci" arg_style: SPACE working_dir: "src/task"
    entrypoint { file: "../train.py" function: "main" python_path: "lib" }
    source { uri: "/project/src" exclude: "*.ckpt" keep_folder_name: true }
    environment { requirements: "r.txt" packages: ["numpy", "./whl"] conda: "ml" }
    image: "example/trainer:1"
    inputs { key: "train" value: "/project/data" }
    inputs { key: "test" value: "s3://b/test/" }
    inputs { key: "extra" value: "box:extra" }
    input_paths { key: "train" value: "data/train" }
    output_dir: "out" output_uri: "gs://b/runs" output_layout: FLAT
    worker_pools { role: WORKER count: 2 shell_command: "run worker"
                   env { key: "A" value: "b" } }
    worker_pools { role: PARAMETER_SERVER count: 1 args: "x" resources { cpus: 1 } }
    chief_name: "master")");
}

TEST(Job, WhatRunsImpliesTheConvention) {
  ExpectProto(JobOf("job: {function: train.py}"),
              "function: '/project/train.py' convention: 'ubiops' "
              "arg_style: NONE");
  ExpectProto(JobOf("job: {entrypoint: train.py}"),
              "entrypoint { file: 'train.py' } working_dir: '/project' "
              "convention: 'oci' arg_style: SPACE");
  EXPECT_EQ(JobOf(WithJob("convention: PAI")).arg_style(), v1::JobSpec::NONE);
  EXPECT_EQ(JobOf(WithJob("convention: vertex")).arg_style(),
            v1::JobSpec::EQUALS);
  EXPECT_EQ(WarningsOf("job: {function: train.py}"), "");
}

TEST(Job, ASourceMayBeOneWord) {
  const auto source = [](const std::string& text) {
    return JobOf(WithJob("source: " + text)).source();
  };
  ExpectProto(source("."), "uri: '/project'");
  ExpectProto(source("s3://b/code.zip"), "uri: 's3://b/code.zip'");
  ExpectProto(source("git@host:me/a"), "git: 'git@host:me/a'");
  ExpectProto(source("https://host/a.git"), "git: 'https://host/a.git'");
  ExpectProto(source("{git: ../repo, ref: 1.10}"), "git: '/repo' ref: '1.10'");
  ExpectProto(JobOf(WithJob("source: https://host/a.git"),
                    {.settings = {"job.source.ref=dev"}})
                  .source(),
              "git: 'https://host/a.git' ref: 'dev'");
}

TEST(Job, AnEnvironmentsFilesAreBesideTheConfigIfTheyExist) {
  const TempDir folder;
  for (const char* file : {"r.txt", "env.yml", "lib/setup.py", "numpy/a.py",
                           "mnist/a.py", "src/a.py", "a:b/data"}) {
    WriteFile(folder / file);
  }
  const auto job = [&](const std::string& keys) {
    const v1::StudyConfig config =
        Unwrap(config::Load({WithJob(keys), "c.yaml", folder.path()})).config;
    ExpectRoundTrip(config, folder.path());
    return config.job();
  };
  const v1::EnvironmentSpec found =
      job("source: src\n  environment: {requirements: r.txt, conda: env.yml, "
          "packages: [lib, numpy, ./other]}")
          .environment();
  EXPECT_EQ(found.requirements(), folder / "r.txt");
  EXPECT_EQ(found.conda(), folder / "env.yml");
  EXPECT_EQ(Strings(found.packages()),
            (List{folder / "lib", "numpy", "./other"}));
  EXPECT_EQ(job("environment: {conda: mnist}").environment().conda(), "mnist");
  EXPECT_EQ(
      job("environment: {requirements: no.txt}").environment().requirements(),
      folder / "no.txt");
  EXPECT_EQ(job("source: .\n  environment: {requirements: r.txt}")
                .environment()
                .requirements(),
            "r.txt");
  EXPECT_EQ(job("inputs: {a: 'a:b'}").inputs().at("a"), folder / "a:b");
}

TEST(Job, ACommandOnTheCommandLineReplacesWhatRuns) {
  const config::Overrides command = {.command = {"new"}};
  const std::string plain =
      "command: 'new' convention: 'ai-platform' arg_style: EQUALS ";
  ExpectProto(JobOf("job: {function: train.py}", command),
              plain + "working_dir: '/current'");
  ExpectProto(
      JobOf("job: {entrypoint: a.py, source: src, workingDir: b}", command),
      plain + "source { uri: '/project/src' } working_dir: 'b'");
  ExpectProto(
      JobOf("job: {entrypoint: a.py}", {.settings = {"job.command=[new]"}}),
      plain + "working_dir: '/current'");
}

TEST(Job, ContradictionsAreRefusedByName) {
  ExpectErrors({
      {WithJob("function: a.py"), "command and function both say what to run"},
      {WithJob("entrypoint: a.py"), "command and entrypoint both"},
      {"job: {function: a.py, source: b}", "function and source both"},
      {"job: {function: a.py, args: [b]}", "a function takes no args"},
      {"job: {function: a.py, argStyle: SPACE}", "remove argStyle"},
      {"job: {function: a.py, convention: pai}", "needs the convention ubiops"},
      {"job: {function: ''}", "function is empty"},
      {"job: {function: a.ipynb}", "notebooks are not supported"},
      {"job: {entrypoint: a.ipynb}", "notebooks are not supported"},
      {"job: {entrypoint: {function: f}}", "the entrypoint has no file"},
      {"job: {entrypoint: {file: a.py, function: a.b}}", "a Python function"},
      {"job: {entrypoint: ../a.py, source: b}", "is outside the source"},
      {WithJob("source: {uri: a, git: b}"), "uri and git both"},
      {WithJob("source: {uri: a, ref: b}"), "ref is for a git repository"},
      {WithJob("source: {git: a, branch: b}"), "did you mean ref?"},
      {WithJob("source: {git: a, ref: --force}"), "cannot name a branch"},
      {WithJob("source: {exclude: a}"), "the source names no code"},
      {WithJob("source: a\n  workingDir: ../b"), "is outside the source"},
      {WithJob("source: a\n  workingDir: /b"), "is outside the source"},
      {WithJob("workingDir: gs://b"), "name that code as the source"},
      {WithJob("environment: {conda: a, python: b}"), "conda and python both"},
      {WithJob("environment: {SEED: 1}"), "it goes under job.env"},
      {WithJob("replicas: 2\n  workerPools: {count: 1}"),
       "both replicas and workerPools"},
      {WithJob("replicas: 0"), "replicas cannot be 0"},
      {WithJob("replicas: 5000"), "at most 1000"},
      {WithJob("workerPools: [{count: 1}, {count: 2}]"), "two pools"},
      {WithJob("workerPools: [{role: worker}]"), "count cannot be 0"},
      {WithJob("chiefName: boss"), "use one of chief, master"},
  });
}

TEST(Job, DataStaysInItsPlace) {
  const std::string inputs = "inputs: {a: x, b: y}\n  inputPaths: ";
  ExpectErrors({
      {WithJob("inputs: {../a: x}"),
       "3:12: error: '../a' cannot name an input"},
      {WithJob("inputs: {a-b: x, A.b: y}"), "KRIGER_INPUT_A_B"},
      {WithJob("inputs: {a: ''}"), "the input 'a' is empty"},
      {WithJob(inputs + "{c: d}"), "there is no input 'c'"},
      {WithJob(inputs + "{a: d/../../e}"), "not within the working folder"},
      {WithJob(inputs + "{a: /d}"), "not within the working folder"},
      {WithJob(inputs + "{a: .}"), "not within the working folder"},
      {WithJob(inputs + "{a: d, b: d/e}"), "overlaps that of 'a'"},
      {WithJob("outputDir: ../out"), "outside the working folder"},
      {WithJob("outputDir: s3://b/out"), "this place as outputUri"},
      {WithJob("outputUri: 's3://'"), "names no bucket"},
  });
  EXPECT_TRUE(
      Has(WarningsOf("maxParallelTrials: 2\n" + WithJob("outputDir: o")),
          "parallel trials all write to outputDir 'o'"));
}

TEST(Job, PatternsMayBeListedAsOnPai) {
  EXPECT_EQ(JobOf(WithJob("metricPatterns: [{Name: acc, Regex: '.*a=(.+)'}]"))
                .metric_patterns()
                .at("acc"),
            ".*a=(.+)");
  ExpectErrors({
      {WithJob("metricPatterns: [{Name: a}]"), "the keys Name and Regex"},
      {WithJob("metricPatterns: [{Name: a, Regex: '(?<!_)a=(.+)'}]"),
       "has look-around, which Python knows but RE2 does not"},
      {WithJob(R"(metricPatterns: {a: '(.)\1'})"), "a back-reference"},
      {WithJob(R"(metricPatterns: {a: '(.+)\Z'})"), "write $"},
      {WithJob("metricPatterns: {a: '(.{,3})'}"), "write {0,N}"},
  });
}

TEST(Machines, FillTheOpenQuantities) {
  struct Machine {
    std::string name;
    double cpus;
    double gibibytes;
    double gpus;
  };
  for (const auto& [name, cpus, gibibytes, gpus] :
       std::vector<Machine>{{"standard", 4, 15, 0},
                            {"complex_model_m_p100", 16, 60, 4},
                            {"n1-highmem-2", 2, 13, 0},
                            {"E2-standard-16", 16, 64, 0},
                            {"a2-highgpu-2g", 24, 170, 2},
                            {"g2-standard-8", 8, 32, 1},
                            {"g2-standard-48", 48, 192, 4},
                            {"VM.Standard2.4", 8, 60, 0},
                            {"VM.GPU.A10.2", 60, 480, 2},
                            {"ecs.c6.xlarge", 4, 8, 0},
                            {"ecs.g6.4xlarge", 16, 64, 0},
                            {"ecs.gn6v-c8g1.8xlarge", 32, 0, 4},
                            {"2048mb", 0.5, 2, 0},
                            {"16384mb_t4", 4, 16, 1}}) {
    const v1::Resources resources =
        JobOf(WithJob("resources: {machineType: " + name + "}")).resources();
    EXPECT_EQ(resources.cpus(), cpus) << name;
    EXPECT_EQ(resources.memory_bytes(), gibibytes * (1 << 30)) << name;
    EXPECT_TRUE(resources.has_gpus() && resources.gpus() == gpus) << name;
  }
  ExpectProto(
      JobOf(WithJob("resources: {machineType: standard_gpu, cpus: 2, gpus: 0}"))
          .resources(),
      "cpus: 2 memory_bytes: 32212254720 gpus: 0 machine_type: 'standard_gpu'");
}

TEST(Machines, TheUserAddsTheirOwn) {
  const std::string text = WithJob("resources: {machineType: box}");
  EXPECT_TRUE(
      Has(WarningsOf(text), "3:28: warning: machineType 'box' is not known"));
  EXPECT_TRUE(Has(WarningsOf(text), "settings.yaml"));
  const config::Overrides own = {
      .machines = {{"Box", ParseProto<v1::Resources>("cpus: 3 gpus: 2")}}};
  EXPECT_EQ(WarningsOf(text, own), "");
  v1::StudyConfig config = ConfigOf(text, own);
  EXPECT_TRUE(CheckAndNormalize(config).empty());
  ExpectProto(config.job().resources(), "cpus: 3 gpus: 2 machine_type: 'box'");
  ExpectErrors({{WithJob("resources: {machineType: ct5lp-hightpu-4t}"),
                 "asks for a TPU, which is not supported"}});
}

TEST(PassedAs, IsSharedOnlyByParametersThatExcludeEachOther) {
  const auto with = [](const std::string& condition) {
    return R"(maxTrials: 2
params:
- {parameterName: opt, type: CATEGORICAL, categoricalValues: [adam, sgd]}
- {parameterName: slow, type: BOOLEAN, when: {parent: opt, values: adam}}
- {parameterName: a, passedAs: lr, type: DISCRETE, discreteValues: 1,
   when: {parent: slow, values: true}}
- {parameterName: b, passedAs: lr, type: DISCRETE, discreteValues: 2,
   when: {parent: opt, values: )" +
           condition + "}}\n";
  };
  const v1::StudyConfig config = ConfigOf(with("sgd"));
  ExpectRoundTrip(config);
  EXPECT_EQ(FormatArguments(config.hyperparameters(),
                            ToProto(Params{{"opt", "sgd"}, {"b", int64_t{2}}}),
                            v1::JobSpec::EQUALS),
            (List{"--opt=sgd", "--lr=2"}));
  ExpectErrors({
      {with("[adam, sgd]"),
       "7:32: error: the parameters 'a' and 'b' would both be passed as 'lr'"},
      {with("sgd") + WithJob("fixedParams: {lr: 1}"), "'a' and 'lr' would"},
      {WithParameter("type: BOOLEAN, passedAs: --x"), "starts with a dash"},
      {WithJob("convention: pai\n  fixedParams: {a-b: 1, a.b: 2}"),
       "would both be passed as PAI_HPS_A_B"},
  });
}

}  // namespace
}  // namespace kriger::test
