# A script written for a PAI Estimator, tuned although PAI has no tuner.
#
#   kriger run config.yaml
#   kriger fetch pai --to model

name: pai
hyperparameters:
  goal: MINIMIZE
  hyperparameterMetricTag: test_loss
  maxTrials: 8
  maxParallelTrials: 2
  params:
  - {parameterName: learning_rate, type: DOUBLE, minValue: 1e-4, maxValue: 1, scaleType: UNIT_LOG_SCALE}
  - {parameterName: l2, type: DOUBLE, minValue: 1e-5, maxValue: 1, scaleType: UNIT_LOG_SCALE}
job:
  convention: pai
  source: src
  command: python train.py $PAI_USER_ARGS
  fixedParams: {epochs: 20}
  inputs: {train: data/train, test: data/test}
  metricPatterns: {test_loss: 'test loss is (\S+)'}
