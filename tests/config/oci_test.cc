#include "loading.h"

namespace kriger::test {
namespace {

// A job whose runtime has these keys, from line 7, column 7.
std::string WithRuntime(const std::string& type, const std::string& keys) {
  return "kind: job\nspec:\n  runtime:\n    kind: runtime\n    type: " + type +
         "\n    spec:\n      " + keys + "\n";
}

std::string WithScript(const std::string& keys) {
  return WithRuntime("python", "scriptPathURI: a.py\n      " + keys);
}

constexpr char kOciJob[] = R"(kind: job
spec:
  name: Training on ${SET} ${JOB_RUN_OCID}
  infrastructure:
    kind: infrastructure
    type: dataScienceJob
    spec:
      compartmentId: <compartment_ocid>
      blockStorageSize: 50
      shapeName: VM.Standard.E4.Flex
      shapeConfigDetails: {memoryInGBs: 16.0, ocpus: 2}
  runtime:
    kind: runtime
    type: gitPython
    spec:
      url: https://host/a.git
      branch: main
      commit: 0123abc
      conda: {type: service, slug: pytorch110_p38_cpu_v1}
      working_dir: words
      entrypoint: words/main.py
      entryFunction: train
      pythonPath: [lib]
      args: [--epochs, 2]
      env: [{name: SET, value: wiki}]
      outputDir: out
      outputUri: oci://b@n/$SET/${JOB_RUN_OCID}
      maximumRuntimeInMinutes: 90
      freeformTags: {team: nlp}
)";

TEST(Oci, AnOutputDirUnderOcisOwnCodeFolderIsWithinTheSource) {
  const auto output_dir = [](const std::string& keys) {
    return JobOf(WithScript(keys)).output_dir();
  };
  EXPECT_EQ(output_dir("outputDir: ~/Code/repo/a/out"), "a/out");
  EXPECT_EQ(output_dir("workingDir: a\n      outputDir: "
                       "/home/datascience/decompressed_artifact/code/a/out"),
            "out");
  EXPECT_EQ(output_dir("outputDir: /home/datascience/out"),
            "/home/datascience/out");
}

TEST(Oci, AWholeGitJob) {
  EXPECT_EQ(ConfigOf(kOciJob).name(), "Training on wiki");
  EXPECT_EQ(ConfigOf(kOciJob).labels().at("team"), "nlp");
  ExpectProto(JobOf(kOciJob), R"(
    args: ["--epochs", "2"] convention: "oci" arg_style: SPACE
    working_dir: "words" env { key: "SET" value: "wiki" }
    output_uri: "oci://b@n/wiki" output_dir: "out" output_layout: FLAT
    resources { cpus: 4 memory_bytes: 17179869184 gpus: 0
                machine_type: "VM.Standard.E4.Flex" }
    timeout { seconds: 5400 }
    entrypoint { file: "main.py" function: "train" python_path: ["lib", ".."] }
    source { git: "https://host/a.git" ref: "0123abc" }
    environment { runtime: "pytorch110_p38_cpu_v1" })");
  EXPECT_EQ(WarningsOf(kOciJob),
            "c.yaml:8:7: warning: OCI's compartmentId, blockStorageSize have "
            "no effect here, and are ignored");
}

TEST(Oci, AFolderKeepsItsName) {
  const v1::JobSpec python = JobOf(WithRuntime(
      "python",
      "{scriptPathURI: my/code, workingDir: code, entrypoint: a.py}"));
  ExpectProto(python.source(),
              "uri: '/project/my/code' keep_folder_name: true");
  EXPECT_EQ(python.entrypoint().file(), "a.py");
  const v1::JobSpec file =
      JobOf(WithRuntime("python", "script_path_uri: b/a.py"));
  ExpectProto(file.source(), "uri: '/project/b/a.py'");
  EXPECT_EQ(file.entrypoint().file(), "a.py");
  const auto script = [](const std::string& entry) {
    return JobOf(WithRuntime(
        "script", "{scriptPathURI: code, entrypoint: " + entry + "}"));
  };
  EXPECT_TRUE(script("code/a.py").source().keep_folder_name());
  EXPECT_EQ(script("code/a.py").entrypoint().python_path(0), "code");
  EXPECT_FALSE(script("a.sh").source().keep_folder_name());
}

TEST(Oci, ArgumentsAreAsPythonPrintsThem) {
  const v1::JobSpec job = JobOf(WithScript(
      R"(args: [true, off, y, null, 1.10, 1e-5, 1.0e-5, 1.5e+3, .5, 010, 09, 0x1f,
             1_000, -0, 1:30, '1.10', 100 linux "hi", $HOME, [1, a], {k: no}])"));
  EXPECT_EQ(Strings(job.args()), (List{"True",
                                       "False",
                                       "y",
                                       "None",
                                       "1.1",
                                       "1e-5",
                                       "1e-05",
                                       "1500.0",
                                       "0.5",
                                       "8",
                                       "09",
                                       "31",
                                       "1000",
                                       "0",
                                       "90",
                                       "1.10",
                                       "100 linux \"hi\"",
                                       "$HOME",
                                       "[1, 'a']",
                                       "{'k': False}"}));
}

TEST(Oci, ATimeIsAsPythonPrintsIt) {
  EXPECT_EQ(
      Strings(
          JobOf(WithScript("args: [2020-01-02, 2020-01-02T03:04:05Z]")).args()),
      (List{"2020-01-02", "2020-01-02 03:04:05+00:00"}));
}

TEST(Oci, AnotherRuntimesKeysAreIgnored) {
  const std::string text =
      WithRuntime("script", "{scriptPathURI: a.sh, outputDir: b}");
  EXPECT_EQ(JobOf(text).output_dir(), "");
  EXPECT_TRUE(Has(WarningsOf(text), "OCI's outputDir has no effect here"));
}

TEST(Oci, VariablesReferToEachOther) {
  const v1::JobSpec job = JobOf(WithScript(
      "env: {A: '${B}/$$x $B', B: '${C}', C: 1.50, D: '${C} ${NO} ${C}', "
      "E: null, F: yes, G: {a: [b, ~]}}"));
  const std::map<std::string, std::string> env(job.env().begin(),
                                               job.env().end());
  EXPECT_EQ(env, (std::map<std::string, std::string>{
                     {"A", "1.5/$x $B"},
                     {"B", "1.5"},
                     {"C", "1.5"},
                     {"D", "1.5 ${NO} ${C}"},
                     {"E", ""},
                     {"F", "true"},
                     {"G", R"({"a": ["b", null]})"}}));
}

TEST(Oci, AContainersTextIsSplitOnCommas) {
  const v1::JobSpec job = JobOf(WithRuntime(
      "container", "{image: a, entrypoint: [/bin/sh], cmd: '-c, echo a b'}"));
  EXPECT_EQ(Strings(job.command()), (List{"/bin/sh", "-c", "echo a b"}));
  EXPECT_EQ(job.image(), "a");
  EXPECT_EQ(job.convention(), "oci");
}

TEST(Oci, PyTorchRunsThroughTorchrun) {
  ExpectProto(JobOf(WithRuntime("pyTorchDistributed", R"(replicas: 2
      git: {url: 'https://host/a.git', branch: dev}
      command: torchrun a.py --model $MODEL
      conda: {type: published, uri: 'oci://b@n/env'}
      dependencies: {pipRequirements: r.txt, pipPackages: "'a>=1' --pre b"}
      inputs: {'https://host/in.txt': data/, 'oci://b@n/set/': sets/a})")),
              R"(
    shell_command: "torchrun a.py --model $MODEL" convention: "oci"
    arg_style: SPACE replicas: 2 source { git: "https://host/a.git" ref: "dev" }
    environment { requirements: "r.txt" packages: ["a>=1", "--pre", "b"]
                  runtime: "oci://b@n/env" }
    inputs { key: "input1" value: "https://host/in.txt" }
    inputs { key: "input2" value: "oci://b@n/set/" }
    input_paths { key: "input1" value: "data/in.txt" }
    input_paths { key: "input2" value: "sets/a" })");
  EXPECT_EQ(
      Strings(JobOf(WithRuntime("pyTorchDistributed",
                                "{scriptPathURI: a.py, entrypoint: a.py}"))
                  .command()),
      (List{"torchrun", "a.py"}));
}

TEST(Oci, OurKeysGoOnTop) {
  const v1::StudyConfig config = ConfigOf(
      std::string(kOciJob) +
          "job: {source: ./local, metricPatterns: {loss: 'loss (.+)'}}",
      {.hyperparameters =
           config::Source{WithParameter("type: BOOLEAN"), "h.yaml", "/else"},
       .settings = {"job.entrypoint.function=",
                    "spec.runtime.spec.args[1]=3"}});
  ExpectProto(config.job().source(), "uri: '/project/local'");
  EXPECT_EQ(config.job().entrypoint().function(), "");
  EXPECT_EQ(config.job().args(1), "3");
  EXPECT_EQ(config.job().metric_patterns().size(), 1);
  EXPECT_EQ(config.hyperparameters().max_trials(), 5);
  const v1::JobSpec job = JobOf(kOciJob, {.command = {"ls"}});
  EXPECT_FALSE(job.has_entrypoint());
  EXPECT_EQ(job.working_dir(), "words");
  EXPECT_EQ(job.convention(), "oci");
}

TEST(Oci, ErrorsUseItsKeys) {
  const std::string infrastructure =
      "kind: job\nspec:\n  infrastructure:\n    ";
  ExpectErrors({
      {"kind: distributed\nspec: {cluster: {}}",
       "'distributed' are not supported"},
      {"kind: job", "the job has no spec"},
      {"kind: Job\nspec: {template: {a: b}}", "Kubernetes jobs"},
      {infrastructure + "{type: dataFlow, spec: {numExecutors: 1}}",
       "'dataFlow' is not supported"},
      {infrastructure + "spec: {storageMount: [{src: a, dest: b}]}",
       "4:12: error: storageMount is not supported"},
      {infrastructure + "spec: {shapeName: VM.Standard3.Flex, "
                        "shapeConfigDetails: {ocpus: <n>}}",
       "ocpus: '<n>' is an unexpanded placeholder"},
      {WithRuntime("notebook", "notebookPathURI: a.ipynb"),
       "5:11: error: the notebook runtime is not supported"},
      {WithRuntime("pyhton", "a: b"), "did you mean python?"},
      {WithRuntime("gitPython", "entrypoint: a.py"), "runtime needs url"},
      {WithRuntime("python", "scriptPathURI: a.zip"), "needs entrypoint"},
      {WithScript("entrypoint: a.ipynb"),
       "8:19: error: 'a.ipynb' is a notebook"},
      {WithScript("outputDirectory: a"), "unknown key 'outputDirectory'"},
      {WithScript("outputDir: ../a"),
       "8:18: error: outputDir '../a' is outside"},
      {WithScript("entryFunction: a b"), "entryFunction 'a b' is not the name"},
      {WithScript("env: {A: '${A}'}"), "the references in A do not end"},
      {WithRuntime("pyTorchDistributed",
                   "{replicas: 2, command: deepspeed a.py}"),
       "deepspeed is not supported with several replicas"},
  });
}

}  // namespace
}  // namespace kriger::test
