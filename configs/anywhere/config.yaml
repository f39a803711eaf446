# One study for every executor:
#
#   kriger run config.yaml
#   kriger run config.yaml --executor container
#   kriger run config.yaml --executor slurm
#   kriger run config.yaml --executor kubernetes
#   kriger run config.yaml --executor worker

name: anywhere
hyperparameters:
  goal: MINIMIZE
  hyperparameterMetricTag: val_loss
  maxTrials: 12
  maxParallelTrials: 3
  enableTrialEarlyStopping: true
  params:
  - {parameterName: lr, type: DOUBLE, minValue: 0.001, maxValue: 1, scaleType: UNIT_LOG_SCALE}
  - {parameterName: degree, type: INTEGER, minValue: 1, maxValue: 9}
job:
  command: [python, train.py]
  resources: {memory: 200Mi}
  timeout: 10m
  executor:
    type: local
    image: docker.io/library/python:3.12-slim    # for container and kubernetes
