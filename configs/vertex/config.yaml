# A Vertex AI tuning job. It runs the code in src instead of the bucket's package,
# and settings.yaml makes a local folder of the bucket.
#
#   KRIGER_SETTINGS=settings.yaml kriger run config.yaml --set job.source=src \
#     --max-trial-count 12 --parallel-trial-count 2

displayName: wave
studySpec:
  metrics:
  - metricId: rmse
    goal: MINIMIZE
  parameters:
  - parameterId: optimizer
    categoricalValueSpec:
      values: [sgd, adagrad]
    conditionalParameterSpecs:
    - parentCategoricalValues:
        values: [sgd]
      parameterSpec:
        parameterId: learning_rate
        doubleValueSpec: {minValue: 0.001, maxValue: 0.2}
        scaleType: UNIT_LOG_SCALE
    - parentCategoricalValues:
        values: [adagrad]
      parameterSpec:
        parameterId: learning_rate
        doubleValueSpec: {minValue: 0.01, maxValue: 2}
        scaleType: UNIT_LOG_SCALE
  - parameterId: bumps
    integerValueSpec: {minValue: 4, maxValue: 24}
  medianAutomatedStoppingSpec: {}
trialJobSpec:
  baseOutputDirectory:
    outputUriPrefix: gs://example-bucket/wave
  workerPoolSpecs:
  - machineSpec:
      machineType: e2-standard-2
    replicaCount: 1
    pythonPackageSpec:
      executorImageUri: us-docker.pkg.dev/vertex-ai/training/sklearn-cpu.1-0:latest
      packageUris: [gs://example-bucket/trainer-0.1.tar.gz]
      pythonModule: trainer.task
      args: [--epochs=15, --bumps=8]
