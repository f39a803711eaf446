# The most accurate model that answers within 15 microseconds, and whose
# training set fits in memory.
hyperparameters:
  hyperparameterMetricTag: accuracy
  metricConstraints:
  - {metricId: latency, maxValue: 15}
  parameterConstraints:
  - features % 8 == 0
  - features * examples <= 50000
  maxTrials: 25
  params:
  - {parameterName: features, type: INTEGER, minValue: 8, maxValue: 256, scaleType: UNIT_LOG_SCALE}
  - {parameterName: frequency, type: DOUBLE, minValue: 1, maxValue: 20, scaleType: UNIT_LOG_SCALE}
  - {parameterName: lr, type: DOUBLE, minValue: 0.01, maxValue: 10, scaleType: UNIT_LOG_SCALE}
  - {parameterName: examples, type: INTEGER, minValue: 100, maxValue: 3000, step: 100}
job:
  command: [python3, train.py]
