# A package written for AI Platform. It lists no dependency, not even hypertune.
#
#   kriger submit rings --config config.yaml --package-path trainer \
#     --module-name trainer.task --job-dir runs --region us-central1 -- --epochs 20

trainingInput:
  scaleTier: BASIC
  hyperparameters:
    goal: MAXIMIZE
    hyperparameterMetricTag: accuracy
    maxTrials: 12
    maxParallelTrials: 2
    params:
    - parameterName: learning-rate
      type: DOUBLE
      minValue: 0.001
      maxValue: 1
      scaleType: UNIT_LOG_SCALE
    - parameterName: degree
      type: INTEGER
      minValue: 1
      maxValue: 4
