#include "loading.h"

namespace kriger::test {
namespace {

constexpr char kVertexJob[] = R"(displayName: team/sweep
maxTrialCount: 20
parallelTrialCount: 2
maxFailedTrialCount: 3
studySpec:
  metrics: [{metricId: loss, goal: MINIMIZE}]
  algorithm: RANDOM_SEARCH
  observationNoise: LOW
  parameters:
  - parameterId: depth
    integerValueSpec: {maxValue: '8', defaultValue: 2}
  - parameterId: lr
    scaleType: UNIT_LOG_SCALE
    doubleValueSpec: {minValue: 1e-4, maxValue: 0.1}
trialJobSpec:
  serviceAccount: a@b
  baseOutputDirectory: {outputUriPrefix: gs://b/out}
  scheduling: {timeout: 3600s, disableRetries: true}
  workerPoolSpecs:
  - machineSpec: {machineType: n1-standard-4, acceleratorCount: 1}
    replicaCount: 1
    diskSpec: {bootDiskSizeGb: 100}
    pythonPackageSpec:
      executorImageUri: tf:2
      packageUris: [gs://b/t.tar.gz]
      pythonModule: trainer.task
      args: [--data=$(DATA), --out=$(AIP_MODEL_DIR), $$(DATA), $(date)]
      env: [{name: ROOT, value: /d}, {name: DATA, value: $(ROOT)/a}]
)";

std::string WithStudy(const std::string& keys) {
  return "maxTrialCount: 9\nstudySpec:\n  metrics: [{metricId: m}]\n  " + keys;
}

TEST(Vertex, AWholeTuningJob) {
  const v1::StudyConfig config = ConfigOf(kVertexJob);
  EXPECT_EQ(config.name(), "team-sweep");
  ExpectProto(config.hyperparameters(), R"(
    goal: MINIMIZE hyperparameter_metric_tag: "loss" max_trials: 20
    max_parallel_trials: 2 max_failed_trials: 3 algorithm: RANDOM_SEARCH
    measurement_selection_type: LAST_MEASUREMENT
    params { parameter_name: "depth" type: INTEGER min_value: 0 max_value: 8
             default_value { int_value: 2 } }
    params { parameter_name: "lr" type: DOUBLE min_value: 1e-4 max_value: 0.1
             scale_type: UNIT_LOG_SCALE })");
  ExpectProto(JobOf(kVertexJob), R"pb(
    command: [ "python", "-m", "trainer.task" ]
    args: [ "--data=/d/a", "--out={trial.dir}/model/", "$(DATA)", "$(date)" ]
    convention: "vertex"
    arg_style: EQUALS
    source { uri: "gs://b/t.tar.gz" }
    env { key: "ROOT" value: "/d" }
    env { key: "DATA" value: "/d/a" }
    output_uri: "gs://b/out"
    output_layout: FLAT
    timeout { seconds: 3600 }
    resources {
      cpus: 4
      memory_bytes: 16106127360
      gpus: 1
      machine_type: "n1-standard-4"
    }
    retries: 0
    environment { packages: "gs://b/t.tar.gz" }
    image: "tf:2")pb");
  EXPECT_EQ(WarningsOf(kVertexJob),
            "c.yaml:8:3: warning: Vertex AI's studySpec.observationNoise, "
            "serviceAccount, workerPoolSpecs.diskSpec have no effect here, and "
            "are ignored");
}

TEST(Vertex, ACustomJobsPoolsArePositional) {
  const std::string pools = R"(worker_pool_specs: [
    {container_spec: {image_uri: a, command: [run], args: [x]}},
    {replica_count: 1, container_spec: {image_uri: a, command: [run], args: [x]}},
    {},
    {replica_count: 1, container_spec: {image_uri: a, command: [run], args: [y]}}])";
  for (const std::string& text : {pools, "job_spec: {" + pools + "}"}) {
    ExpectProto(JobOf(text), R"(
      command: "run" args: "x" image: "a" code_in_image: true convention: "vertex"
      arg_style: EQUALS working_dir: "/project"
      worker_pools { role: WORKER count: 1 }
      worker_pools { role: EVALUATOR count: 1 args: "y" })");
    EXPECT_FALSE(ConfigOf(text).hyperparameters().has_max_trials());
  }
}

TEST(Vertex, ChildrenMayShareAName) {
  const v1::StudyConfig config = ConfigOf(WithStudy(R"(parameters:
  - parameterId: opt
    categoricalValueSpec: {values: [adam, plain sgd]}
    conditionalParameterSpecs:
    - parentCategoricalValues: {values: [adam]}
      parameterSpec: {parameterId: size, discreteValueSpec: {values: [1]}}
    - parentCategoricalValues: {values: [plain sgd]}
      parameterSpec:
        parameterId: size
        integerValueSpec: {minValue: 2, maxValue: 3}
        conditionalParameterSpecs:
        - parentIntValues: {values: ['3']}
          parameterSpec: {parameterId: x, discreteValueSpec: {values: [4]}}
)"));
  const auto& params = config.hyperparameters().params();
  ASSERT_EQ(params.size(), 4);
  ExpectProto(params[1], R"(
    parameter_name: "size_adam" type: DISCRETE discrete_values: 1
    when { parent: "opt" values { string_value: "adam" } } passed_as: "size")");
  EXPECT_EQ(params[2].passed_as(), "size");
  ExpectProto(params[3], R"(
    parameter_name: "x" type: DISCRETE discrete_values: 4
    when { parent: "size_plain_sgd" values { int_value: 3 } })");
  EXPECT_FALSE(config.has_job());
  ExpectRoundTrip(config);
}

TEST(Vertex, StoppingSpecsBecomeRules) {
  const auto space = [](const std::string& keys) {
    return ConfigOf(WithStudy(keys)).hyperparameters();
  };
  ExpectProto(space("medianAutomatedStoppingSpec: {}").early_stopping(),
              "rule: MEDIAN");
  ExpectProto(space("decayCurveStoppingSpec: {}").early_stopping(),
              "rule: FORECAST");
  const std::string convex = "convexAutomatedStoppingSpec: {maxStepCount: 50";
  ExpectProto(space(convex + "}").early_stopping(),
              "rule: FORECAST min_steps: 5");
  EXPECT_EQ(space(convex + ", minStepCount: 7}").early_stopping().min_steps(),
            7);
  EXPECT_TRUE(Has(
      WarningsOf(WithStudy("decayCurveStoppingSpec: {useElapsedDuration: on}")),
      "useElapsedDuration has no effect"));
  const v1::HyperparameterSpec limited = space(
      "studyStoppingConfig: {minNumTrials: 2, maxNumTrials: 5, "
      "maxNumTrialsNoProgress: 3, shouldStopAsap: true, "
      "maximumRuntimeConstraint: {maxDuration: 60s}}");
  EXPECT_EQ(limited.max_trials(), 5);
  ExpectProto(limited.study_stopping_config(),
              "max_duration { seconds: 60 } max_num_trials_no_progress: 3 "
              "min_num_trials: 2 should_stop_asap: true");
}

TEST(Vertex, TheCommandLineGoesOnTop) {
  const v1::StudyConfig config = ConfigOf(
      kVertexJob,
      {.settings = {"hyperparameters.maxTrials=4", "parallelTrialCount=3",
                    "hyperparameters.params[lr].maxValue=0.5",
                    "studySpec.parameters[depth].integerValueSpec.minValue=1",
                    ("trialJobSpec.workerPoolSpecs[0].pythonPackageSpec."
                     "pythonModule=b"),
                    "job.env.ROOT=/e", "job.timeout="}});
  EXPECT_EQ(config.hyperparameters().max_trials(), 4);
  EXPECT_EQ(config.hyperparameters().max_parallel_trials(), 3);
  EXPECT_EQ(config.hyperparameters().params(0).min_value(), 1);
  EXPECT_EQ(config.hyperparameters().params(1).max_value(), 0.5);
  EXPECT_EQ(config.job().command(2), "b");
  EXPECT_EQ(config.job().env().at("ROOT"), "/e");
  EXPECT_EQ(config.job().env().at("DATA"), "/d/a");
  EXPECT_FALSE(config.job().has_timeout());
  const v1::StudyConfig seeded =
      ConfigOf(std::string(kVertexJob) + "hyperparameters: {seed: 7}");
  EXPECT_EQ(seeded.hyperparameters().seed(), 7);
  EXPECT_EQ(seeded.hyperparameters().params_size(), 2);
}

TEST(Vertex, ASearchSpaceComesFromAnyFileAndGoesIntoAny) {
  const std::string bare =
      "parameters: [{parameterId: x, discreteValueSpec: {values: [1]}}]";
  for (const std::string& space :
       {bare, WithStudy(bare), WithParameter("type: BOOLEAN")}) {
    for (const std::string& job : {std::string(kVertexJob), WithJob("")}) {
      const v1::StudyConfig config = ConfigOf(
          job, {.hyperparameters = config::Source{space, "h.yaml", "/else"}});
      ASSERT_EQ(config.hyperparameters().params_size(), 1) << space;
      EXPECT_EQ(config.hyperparameters().params(0).parameter_name(), "x");
      EXPECT_EQ(config.hyperparameters().algorithm(), 0);
      EXPECT_EQ(config.job().convention(), JobOf(job).convention());
    }
  }
}

TEST(Vertex, ErrorsUseItsKeys) {
  const std::string pool =
      "workerPoolSpecs:\n- containerSpec: {command: a}\n  ";
  ExpectErrors({
      {"studySpec: {}\nmaxTrialCount: 0",
       "2:16: error: maxTrialCount cannot be"},
      {"studySpec: {metric: []}", "did you mean metrics?"},
      {"studySpec: {metrics: [{metricId: a}, {metricId: a}]}", "has 'a' twice"},
      {WithStudy("parameters: [{parameterId: x}]"),
       "just one of doubleValueSpec"},
      {WithStudy("parameters: [{discreteValueSpec: {values: 1}}]"),
       "add parameterId"},
      {WithStudy("parameters: [{parameterId: x, discreteValueSpec: {values: "
                 "[1, 1]}}]"),
       "4:65: error: parameter 'x': values has '1' twice"},
      {WithStudy(
           "medianAutomatedStoppingSpec: {}\n  decayCurveStoppingSpec: {}"),
       "exclude each other"},
      {WithStudy("studyStoppingConfig: {maxDurationNoProgress: 1s}"),
       "maxDurationNoProgress is not supported"},
      {pool + "replicaCount: $N",
       "3:17: error: replicaCount: '$N' is an unexpanded placeholder"},
      {pool + "replicaCount: 2\n- replicaCount: 1", "must be 1 in the first"},
      {pool + "machineSpec: {acceleratorType: TPU_V3, acceleratorCount: 8}",
       "acceleratorType 'TPU_V3' asks for a TPU"},
      {pool + "nfsMounts: [{server: a}]", "nfsMounts is not supported"},
      {"workerPoolSpecs: [{}, {}, {}, {}, {}]", "at most four pools"},
  });
  EXPECT_TRUE(Has(WarningsOf("studySpec: {parameters: [{parameterId: x, "
                             "discreteValueSpec: {values: [1]}}]}"),
                  "maxTrialCount is not set"));
  EXPECT_TRUE(
      Has(WarningsOf("displayName: $NAME\nbaseOutputDirectory: "
                     "{outputUriPrefix: 'gs://${B}'}\n" +
                     pool),
          "1:14: warning: $NAME, ${B} look like unexpanded placeholders"));
}

}  // namespace
}  // namespace kriger::test
