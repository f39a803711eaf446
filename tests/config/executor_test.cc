// A job's executor, in a config, on the command line and in the settings.

#include "loading.h"
#include "study/validation.h"
#include "support/temp_dir.h"

namespace kriger::test {
namespace {

std::string With(const std::string& keys) {
  return WithJob("executor: {type: slurm, " + keys + "}");
}

v1::ExecutorSpec ExecutorOf(const std::string& text,
                            const List& settings = {}) {
  v1::StudyConfig config = ConfigOf(text, {.settings = settings});
  ExpectRoundTrip(config);
  const std::string before = config.DebugString();
  EXPECT_TRUE(Normalize(config).ok());
  EXPECT_EQ(config.DebugString(), before);
  return config.job().executor();
}

TEST(Executor, KeepsTheKeysOfEveryType) {
  ExpectProto(ExecutorOf(R"(job:
  command: [train]
  executor:
    type: Kubernetes
    image: python:3.12
    engine: Apptainer
    engineOptions: [--shm-size, 8g]
    mounts: [data/, './a:/a/:ro', '/b:rw', '/c:ro']
    partition: gpu,long
    account: 0123
    qos: high
    gpu_type: a100
    timeLimit: 1-12:00:00
    sbatchOptions: [--constraint=a|b, --wait-all-nodes=1, -w, node1]
    pollInterval: 0.5
    context: 'arn:aws:eks/my cluster'
    namespace: ml-team
    podTemplate: {spec: {hostIPC: yes}}
    gpuResource: amd.com/gpu
    initImage: busybox
    pool: lab
    sharedPaths: [/data/, ../nfs]
)"),
              R"(type: "kubernetes" image: "python:3.12" engine: "apptainer"
    engine_options: ["--shm-size", "8g"]
    mounts: ["/project/data", "/project/a:/a:ro", "/b", "/c:ro"]
    partition: "gpu,long" account: "0123" qos: "high" gpu_type: "a100"
    time_limit { seconds: 129600 } poll_interval { nanos: 500000000 }
    sbatch_options: ["--constraint=a|b", "--wait-all-nodes=1", "-w", "node1"]
    context: "arn:aws:eks/my cluster" namespace: "ml-team"
    pod_template: '{"spec":{"hostIPC":true}}' gpu_resource: "amd.com/gpu"
    init_image: "busybox" pool: "lab" shared_paths: ["/data", "/nfs"])");
}

TEST(Executor, TheCommandLineIsLaidOverTheFile) {
  const std::string file = With("partition: a, qos: b");
  ExpectProto(ExecutorOf(file, {"job.executor=local"}),
              "type: 'local' partition: 'a' qos: 'b'");
  ExpectProto(ExecutorOf(file, {"job.executor={Partition: c, qos: null}"}),
              "type: 'slurm' partition: 'c'");
  ExpectProto(ExecutorOf(file, {"job.executor="}), "type: 'local'");
  ExpectProto(ExecutorOf(WithJob("executor: slurm"),
                         {"job.executor.mounts=d", "job.executor=docker"}),
              "type: 'container' engine: 'docker' mounts: '/current/d'");
}

TEST(Executor, KeysWithoutATypeGetAWarningUnlessOneIsChosen) {
  const std::string file = WithJob("executor: {partition: gpu}");
  EXPECT_TRUE(Has(WarningsOf(file), "3:3: warning: the executor has no type"));
  EXPECT_EQ(ExecutorOf(file).type(), "local");
  EXPECT_EQ(WarningsOf(file, {.settings = {"job.executor=slurm"}}), "");
}

TEST(Executor, ALineOfOptionsIsSplitAsByAShell) {
  const std::string text = R"(job:
  command: [train]
  executor:
    type: slurm
    engineOptions: -e 'A=b c' --env="D=\"$e\"" -v a\ b -e é
    sbatchOptions: |
      #SBATCH --exclusive  # the whole node
      ##SBATCH --hold
      --nice=5 \
        --comment=a#b
)";
  EXPECT_EQ(Strings(ExecutorOf(text).engine_options()),
            (List{"-e", "A=b c", "--env=D=\"$e\"", "-v", "a b", "-e", "é"}));
  EXPECT_EQ(Strings(ExecutorOf(text).sbatch_options()),
            (List{"--exclusive", "--nice=5", "--comment=a#b"}));
}

TEST(Executor, OnlyImagesThatAreFilesAreResolved) {
  for (const auto& [written, meant] : std::map<std::string, std::string>{
           {"a.sif", "/project/a.sif"},
           {"./sandbox", "/project/sandbox"},
           {"org/a", "org/a"},
           {"oras://host/a.sif", "oras://host/a.sif"}}) {
    EXPECT_EQ(ExecutorOf(With("image: '" + written + "'")).image(), meant);
    EXPECT_EQ(JobOf(WithJob("image: " + written)).image(), meant);
  }
}

TEST(Executor, APodTemplateHasTheTypesThatKubernetesExpects) {
  EXPECT_EQ(ExecutorOf(With(R"(podTemplate: {
      metadata: {labels: {v: 1.10, spot: true}},
      spec: {priority: 010, hostIPC: true, affinity: null,
             volumes: [{secret: {defaultMode: 0440}, emptyDir: {}}],
             containers: [{env: [{name: N, value: 1e3}], args: [no, 1],
                           resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}})"))
                .pod_template(),
            R"({"metadata":{"labels":{"spot":"true","v":"1.10"}},)"
            R"("spec":{"affinity":null,"containers":[{"args":["no","1"],)"
            R"("env":[{"name":"N","value":"1e3"}],)"
            R"("resources":{"limits":{"cpu":0.5,"memory":"1Gi"}}}],)"
            R"("hostIPC":true,"priority":8,)"
            R"("volumes":[{"emptyDir":{},"secret":{"defaultMode":288}}]}})");
}

TEST(Executor, APodTemplateIsAMapAFileOrJson) {
  const TempDir folder;
  const std::string path = folder.path() + "/pod.yaml";
  const std::string json = R"({"spec":{"hostIPC":true}})";
  EXPECT_EQ(ExecutorOf(With("podTemplate: '" + json + "'")).pod_template(),
            json);
  for (const std::string& text :
       List{json, "spec: {hostIPC: true}\nmetadata:\n",
            "{apiVersion: v1, spec: {hostIPC: true}}",
            ("{apiVersion: v1, kind: Pod, metadata: {name: p}, status: {},"
             " spec: {hostIPC: true}}"),
            "{kind: PodTemplate, metadata: {name: p}, template: " + json +
                "}"}) {
    WriteFile(path, text);
    const auto loaded =
        config::Load({With("podTemplate: pod.yaml"), "c", folder.path()});
    EXPECT_EQ(Unwrap(loaded).config.job().executor().pod_template(), json);
  }
  EXPECT_EQ(ExecutorOf(With("podTemplate: " + path),
                       {"job.executor.podTemplate.template.spec.hostIPC=no"})
                .pod_template(),
            R"({"spec":{"hostIPC":false}})");
  WriteFile(path, "spec:\n  a: [\n");
  EXPECT_TRUE(Has(ErrorsOf(With("podTemplate: " + path)), path + ":"));
  WriteFile(path, "");
  EXPECT_TRUE(Has(ErrorsOf(With("podTemplate: " + path)), "is empty"));
}

TEST(Executor, EachFaultGetsOneErrorWithItsMend) {
  ExpectErrors({
      {WithJob("executor: slurn"),
       "3:13: error: unknown executor 'slurn'; "
       "did you mean slurm?"},
      {WithJob("executor: k8s"), "did you mean kubernetes?"},
      {WithJob("executor: [slurm]"), "executor must be a map"},
      {WithJob("executor: {type: docker}"),
       "{type: container, engine: docker}"},
      {WithJob("partition: gpu"), "it goes under job.executor"},
      {WithJob("executor: {type: kubernetes, image: a.sif}"), "in a registry"},
      {WithJob("image: --privileged\n  executor: container"),
       "image cannot be"},
      {With("partiton: a"), "did you mean partition?"},
      {With("time: 1h"), "did you mean timeLimit?"},
      {With("gpus: 1"), "it goes under job.resources"},
      {With("constraint: a"), "goes in sbatchOptions"},
      {With("tolerations: []"), "goes under podTemplate.spec"},
      {With("engine: podmen"), "did you mean podman?"},
      {With("partition: 'a, b'"), "only commas"},
      {With("gpuType: 'a100:2'"), "job.resources.gpus"},
      {With("namespace: ML"), "small letters"},
      {With("gpuResource: gpu"), "nvidia.com/gpu"},
      {With("timeLimit: 120"), "'120' has no unit"},
      {With("timeLimit: 30s"), "less than a minute"},
      {With("pollInterval: 0"), "flood"},
      {With("mounts: ['a:b']"), "absolute TARGET"},
      {With("mounts: ['/a:/b:z']"), "SOURCE[:TARGET][:ro]"},
      {With("mounts: [':/b']"), "SOURCE[:TARGET][:ro]"},
      {With("mounts: [/]"), "hide the whole image"},
      {With("mounts: [/a, '/b:/a/:ro']"), "two mounts appear at '/a'"},
      {With("sharedPaths: ['s3://b']"), "is no folder"},
      {With("sbatchOptions: [--array=1-4]"), "cannot have --array"},
      {With("sbatchOptions: --job-n x"), "cannot have --job-name"},
      {With("sbatchOptions: [--cluster=b]"), "cannot have --clusters"},
      {With("sbatchOptions: [-HW]"), "cannot have --wait"},
      {With("sbatchOptions: [--mem 4G]"), "as one word"},
      {With("sbatchOptions: [--mem=4G --exclusive]"), "as one word"},
      {With("sbatchOptions: [--exclude=a,b]"), "'b', which is no option"},
      {With("sbatchOptions: --comment='a"), "ends within quotes"},
      {With("engineOptions: [--rm]"), "cannot have --rm"},
      {With("podTemplate: none.yaml"), "/project/none.yaml"},
      {With("podTemplate: [a]"), "the pod template is a list"},
      {With("podTemplate: {nodeSelector: {}}"), "go under spec"},
      {With("podTemplate: {kind: Job}"), "give a Pod"},
      {With("podTemplate: {spec: a}"), "spec must be a map"},
      {With("podTemplate: {spec: {containers: {}}}"), "must be a list"},
  });
}

TEST(Executor, AnImageAloneIsAJob) {
  const std::string text = "job: {image: a, executor: container}";
  EXPECT_TRUE(HasCommand(ConfigOf(text)));
  EXPECT_EQ(WarningsOf(text), "");
  ExpectProto(JobOf(text),
              "image: 'a' convention: 'ai-platform' arg_style: EQUALS");
  EXPECT_TRUE(Has(WarningsOf("job: {image: a}"), "--executor container"));
}

TEST(Executor, CodeIsInAPlatformsImageUntilOtherCodeIsNamed) {
  for (const std::string text :
       {"masterConfig: {imageUri: a, containerCommand: [run]}\n",
        "workerPoolSpecs: [{containerSpec: {imageUri: a, command: [run]}}]\n",
        "{kind: job, spec: {runtime: {kind: runtime, type: container, spec: "
        "{image: a, cmd: run}}}}"}) {
    EXPECT_TRUE(JobOf(text).code_in_image()) << text;
    EXPECT_FALSE(JobOf(text, {.command = {"mine"}}).code_in_image()) << text;
    for (const char* change :
         {"job.source=.", "job.workingDir=.", "job.codeInImage=false"}) {
      EXPECT_FALSE(JobOf(text, {.settings = {change}}).code_in_image()) << text;
    }
  }
  EXPECT_FALSE(
      JobOf("masterConfig: {imageUri: a}\npythonModule: m").code_in_image());
  EXPECT_FALSE(JobOf("workerPoolSpecs: [{pythonPackageSpec: "
                     "{executorImageUri: a, pythonModule: m}}]")
                   .code_in_image());
}

TEST(Executor, TheSettingsHaveKeysForEachType) {
  const TempDir folder;
  const auto load = [&](const std::string& text) {
    WriteFile(folder.path() + "/settings.yaml", "executors:\n  " + text);
    return config::LoadSettings({}, os::Home(folder.path()));
  };
  const internal::Settings settings =
      Unwrap(load("Slurm: {account: lab, sbatchOptions: -H, image: a.sif}"));
  ExpectProto(settings.executors().at("slurm"),
              "account: 'lab' sbatch_options: '-H' image: '" + folder.path() +
                  "/a.sif'");
  for (const auto& [text, error] : std::vector<Case>{
           {"slum: {}", "2:3: error: unknown executor 'slum'; did you mean"},
           {"slurm: gpu", "give it a map of keys"},
           {"slurm: {}\n  SLURM: {}", "slurm twice"},
           {"slurm: {sbatchOptions: [--wrap=a]}", "cannot have --wrap"}}) {
    EXPECT_TRUE(Has(std::string(load(text).status().message()), error));
  }
}

}  // namespace
}  // namespace kriger::test
