goal: MINIMIZE
hyperparameterMetricTag: test_loss
maxTrials: 12
maxParallelTrials: 2
params:
- {parameterName: order, type: INTEGER, minValue: 1, maxValue: 5}
- {parameterName: smoothing, type: DOUBLE, minValue: 1e-4, maxValue: 1, scaleType: UNIT_LOG_SCALE}
