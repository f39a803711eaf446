# The best model within 30 seconds, where one trial costs from a twentieth of a
# second to several.
hyperparameters:
  hyperparameterMetricTag: accuracy
  maxTrials: 1000
  studyStoppingConfig: {maxDuration: 30s}
  params:
  - {parameterName: features, type: INTEGER, minValue: 8, maxValue: 256, scaleType: UNIT_LOG_SCALE}
  - {parameterName: frequency, type: DOUBLE, minValue: 1, maxValue: 20, scaleType: UNIT_LOG_SCALE}
  - {parameterName: lr, type: DOUBLE, minValue: 0.01, maxValue: 10, scaleType: UNIT_LOG_SCALE}
  - {parameterName: examples, type: INTEGER, minValue: 100, maxValue: 3000, step: 100}
job:
  command: [python3, train.py]
