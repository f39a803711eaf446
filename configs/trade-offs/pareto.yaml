# The models that no other beats in both accuracy and latency.
hyperparameters:
  metrics:
  - {metricId: accuracy, goal: MAXIMIZE}
  - {metricId: latency, goal: MINIMIZE}
  maxTrials: 30
  maxParallelTrials: 2
  enableTrialEarlyStopping: true
  params:
  - {parameterName: features, type: INTEGER, minValue: 8, maxValue: 256, scaleType: UNIT_LOG_SCALE}
  - {parameterName: frequency, type: DOUBLE, minValue: 1, maxValue: 20, scaleType: UNIT_LOG_SCALE}
  - {parameterName: lr, type: DOUBLE, minValue: 0.01, maxValue: 10, scaleType: UNIT_LOG_SCALE}
job:
  command: [python3, train.py]
