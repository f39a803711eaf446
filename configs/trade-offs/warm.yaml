# Starts from the study of pareto.yaml and from a table, in a wider space.
hyperparameters:
  hyperparameterMetricTag: accuracy
  warmStart: [pareto, past.csv]
  maxTrials: 8
  params:
  - {parameterName: features, type: INTEGER, minValue: 8, maxValue: 256, scaleType: UNIT_LOG_SCALE}
  - {parameterName: frequency, type: DOUBLE, minValue: 1, maxValue: 40, scaleType: UNIT_LOG_SCALE}
  - {parameterName: lr, type: DOUBLE, minValue: 0.01, maxValue: 10, scaleType: UNIT_LOG_SCALE}
job:
  command: [python3, train.py]
