# Each trial is two processes that train one model with torch.distributed.
# It needs PyTorch.
#
#   kriger run config.yaml

name: distributed
hyperparameters:
  goal: MINIMIZE
  hyperparameterMetricTag: val_mse
  maxTrials: 8
  maxParallelTrials: 2
  params:
  - parameterName: lr
    type: DOUBLE
    minValue: 0.001
    maxValue: 0.1
    scaleType: UNIT_LOG_SCALE
  - parameterName: hidden
    type: DISCRETE
    discreteValues: [16, 32, 64]
job:
  command: [python, train.py, "--model={trial.dir}/model/weights.pt"]
  replicas: 2
