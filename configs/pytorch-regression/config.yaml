# A plain AI Platform config, with a local jobDir. It needs PyTorch.
#
#   kriger run config.yaml -- python train.py

trainingInput:
  jobDir: runs
  hyperparameters:
    goal: MINIMIZE
    hyperparameterMetricTag: val_mse
    maxTrials: 10
    maxParallelTrials: 5
    enableTrialEarlyStopping: true
    params:
    - parameterName: lr
      type: DOUBLE
      minValue: 0.0001
      maxValue: 0.05
      scaleType: UNIT_LOG_SCALE
    - parameterName: momentum
      type: DOUBLE
      minValue: 0.0
      maxValue: 0.95
      scaleType: UNIT_LINEAR_SCALE
    - parameterName: hidden-layer-size
      type: DISCRETE
      discreteValues: [16, 32, 64, 128]
